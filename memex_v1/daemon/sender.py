"""Carry a request to its end in a detached process, so that the hook can exit without losing it.

The sender is a fork of the hook, so the payload stays in memory. It passes the reply back through
a pipe, if the hook is still there to print it.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from memex_v1.daemon import process
from memex_v1.daemon.tickets import Ticket

_LEAVING_SECONDS = 0.7  # before the hook ends: on a busy machine, its imports may take as long
_END = b"\0"  # of a whole reply


class Sender:
    """Runs `deliver`, which returns the guard's reply or raises, for as long as that takes."""

    def __init__(
        self, home: str, payload: bytes, started: float, until: float, deliver: Callable[[], bytes]
    ) -> None:
        self._home, self._payload, self._deliver = home, payload, deliver
        self._started, self._until = started, until

    def run(self, deadline: float, connection: int) -> bytes:
        """Return what the hook should print, by `until`. `connection` is a descriptor to keep."""
        with suppress(OSError):  # only now: a sender must not bring a deleted folder back
            os.makedirs(self._home, 0o700, exist_ok=True)
        if sys.platform == "win32":
            return self._run_attached()
        reading, writing = os.pipe()
        ticket = Ticket(self._home, deadline)
        try:
            is_sender = os.fork() == 0
        except OSError:
            ticket.give_back()
            return self._run_attached()
        if is_sender:
            try:
                _detach(keep=[writing, ticket.descriptor, connection])
                self._send(writing, ticket)
            finally:
                os._exit(0)
        os.close(writing)
        return self._await_reply(reading, ticket)

    def _send(self, pipe: int, ticket: Ticket) -> None:
        output = self._output()
        try:
            with open(pipe, "wb") as hook:
                hook.write(output + _END)
        except BrokenPipeError:
            if output:  # the guard takes it for told
                from memex_v1.daemon import fail_open

                fail_open.report_unheard(self._home, self._payload, self._started)
        ticket.give_back()

    def _output(self) -> bytes:
        try:
            return self._deliver()
        except Exception as error:
            from memex_v1.daemon import fail_open

            is_heard = time.time() < self._until
            return fail_open.report_lost(self._home, self._payload, self._started, error, is_heard)

    def _await_reply(self, pipe: int, ticket: Ticket) -> bytes:
        if (output := _read_reply(pipe, self._until - _LEAVING_SECONDS)) is not None:
            return output
        from memex_v1.daemon import fail_open, summary

        ticket.sign(summary.of(self._payload))
        output = _read_reply(pipe, self._until)
        os.close(pipe)
        return fail_open.report_late(self._home, self._payload) if output is None else output

    def _run_attached(self) -> bytes:
        """Do without a second process. A request that outlasts the hook may then be lost."""
        from memex_v1.daemon import fail_open
        from memex_v1.util.errors import MemexError
        from memex_v1.util.threads import call_with_timeout

        try:
            return call_with_timeout(self._output, self._until - time.time())
        except TimeoutError:
            with suppress(OSError):
                process.spawn("rescue", self._home)
            error = MemexError("the daemon did not answer in time.")
            return fail_open.report_lost(self._home, self._payload, self._started, error, True)


def _detach(keep: list[int]) -> None:
    """Leave the host's process group, and close its pipes: it waits for all that hold them."""
    if sys.platform != "win32":
        os.setsid()
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        first = 3
        for kept in sorted(each for each in keep if each >= first):
            os.closerange(first, kept)
            first = kept + 1
        os.closerange(first, min(max(os.sysconf("SC_OPEN_MAX"), 1024), 65536))


def _read_reply(pipe: int, until: float) -> bytes | None:
    """Return the sender's whole reply, or None if it has sent none by then."""
    import select

    if not select.select([pipe], [], [], max(until - time.time(), 0))[0]:
        return None
    with open(pipe, "rb", closefd=False) as sender:
        received = sender.read()
    return received.removesuffix(_END) if received.endswith(_END) else None
