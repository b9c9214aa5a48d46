"""A user who has the real Hermes, and a model on loopback for it."""

import json
import subprocess
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from tests.cli.user import User
from tests.support.mcp_client import Tools

ENVIRONMENT = Path(__file__).parents[2] / ".cache/hermes"
PRICES = "".join(f"def price_{name}(item):\n    return item.cents\n\n" for name in "abcdefghijkl")


class Hermes(User):
    def __init__(self, root):
        super().__init__(root)
        self.folder, self.log, self._session = root / "my hermes", root / "hermes.log", None
        self.env["HERMES_HOME"] = str(self.folder)
        self.commit("prices.py", PRICES)
        self.write(self.folder / "config.yaml", "")
        self.memex("install", "hermes")

    def set(self, **sections):
        config = yaml.safe_load((self.folder / "config.yaml").read_bytes())
        self.write(self.folder / "config.yaml", yaml.safe_dump(config | sections))

    def tune(self, **settings):
        self.set(plugins={"memex": {"repo_path": str(self.repo), **settings}})

    def decide(self, text, **more):
        with closing(Tools(self.state, self.repo)) as tools:
            return tools.decide(text, **more)

    def command(self, *arguments):
        return self.run(ENVIRONMENT / "bin/hermes", *arguments, cwd=self.home)

    def prefetch(self, prompt, folder=None):
        """One turn of a session, which starts if there is none. `fenced` is what the model gets."""
        self._session = self._session or subprocess.Popen(
            [ENVIRONMENT / "bin/python", "-P", Path(__file__).with_name("driver.py"), self.log],
            cwd=self.home,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        print(json.dumps([prompt, folder and str(folder)]), file=self._session.stdin, flush=True)
        packet, self.fenced = json.loads(self._session.stdout.readline())
        return packet

    def close(self, kill=False):
        if session := self._session:
            if kill:
                session.kill()
            session.communicate(timeout=60)
        self._session = None

    @property
    def warnings(self):
        return [line for line in self.log.read_text().splitlines() if line.startswith("WARNING")]

    @property
    def children(self):
        """The ids of the processes that answer this user's prefetches."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_ours = (process / "cwd").readlink() == self.state
                if is_ours and b"serve.hermes" in (process / "cmdline").read_bytes():
                    found.append(int(process.name))
        return found


def eventually(probe):
    for _ in range(600):
        if found := probe():
            return found
        time.sleep(0.1)
    raise AssertionError("It never came about.")


class Model(ThreadingHTTPServer):
    """Speaks OpenAI's chat completions, and always says the same."""

    SAYS = "The quokka has spoken."

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}/v1", []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not request.get("stream"):
            return self.send_error(404)  # such as a probe for Ollama, which Hermes does without
        self.server.requests.append(request)
        delta = {"role": "assistant", "content": Model.SAYS}
        chunk = {
            "model": "mock",
            "choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}],
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        return self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass
