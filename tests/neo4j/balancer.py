"""One address for several servers, on a network that now and then loses the answer to a write."""

import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import httpx2

_LOSS = 10  # one in so many


class Balancer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, servers):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url, self.servers = f"http://127.0.0.1:{self.server_port}", servers
        self.writing = {server: set() for server in servers}  # the requests that each has in hand
        self.written, self.failed, self.lost = Counter(), Counter(), Counter()
        self.turns, self.answers = count(), {"mcp": count(1), "acts": count(1)}
        self.http = httpx2.Client(trust_env=False, timeout=60)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        self.http.close()


class _Relay(BaseHTTPRequestHandler):
    def do_GET(self):
        balancer, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        way = self.path.partition("?")[0].rpartition("/")[2]
        is_write = self.command == "POST" and (way == "acts" or b"tools/call" in body)
        first = next(balancer.turns) % len(balancer.servers)
        for server in balancer.servers[first:] + balancer.servers[:first]:
            try:
                reply = self._relayed(server, body, is_write)
            except httpx2.ConnectError:  # so the next one gets it
                balancer.failed["down"] += 1
                continue
            if is_write and reply and next(balancer.answers[way]) % _LOSS == 0:
                balancer.lost[way] += 1
            elif reply:
                self._answer(reply)
            return

    do_POST = do_DELETE = do_GET

    def _relayed(self, server, body, is_write):
        balancer, request = self.server, {"headers": dict(self.headers), "content": body}
        balancer.writing[server].update([self] * is_write)
        try:
            reply = balancer.http.request(self.command, server.url + self.path, **request)
        except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
            return None  # it died over this one, which the client must send again
        finally:
            balancer.writing[server].discard(self)
        balancer.written[server] += is_write and reply.is_success
        balancer.failed[reply.status_code] += reply.is_error
        return reply

    def _answer(self, reply):
        with suppress(OSError):
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers.get("Content-Type", "text/plain"))
            self.send_header("Content-Length", len(reply.content))
            self.end_headers()
            self.wfile.write(reply.content)

    def log_message(self, *_):
        pass
