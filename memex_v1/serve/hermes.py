"""The process that answers Hermes's prefetches: a line of JSON in, and a line of JSON out.

Its other end is `hosts/hermes/bridge.py`, of which users keep a copy through upgrades, so a field
here may be added but never renamed. It records no query, and does not even touch a fact.

It ends with its standard input, but only after the request in hand. So a first index is finished
even if every session is shorter than that takes.
"""

import faulthandler
import json
import os
import re
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memex_v1.code import quoting
from memex_v1.hosts.denied_paths import denied_in
from memex_v1.knowledge.answers.packet import tokens
from memex_v1.knowledge.answers.search import for_task
from memex_v1.knowledge.background.jobs import tune_gc
from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
from memex_v1.knowledge.team import sync_loop
from memex_v1.repo.location import locate
from memex_v1.repo.mode import Mode, get_mode
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder
from memex_v1.util.json_types import Json

_IDLE_TIMEOUT = 15 * 60  # without a request or any progress: idle or stuck, it ends
# Hermes fences the packet with these, and cuts them out of it in a way that can form new ones.
_FENCE = re.compile(r"<(?=/?\s*memory-context)|\[(?=System note:)", re.IGNORECASE)


def main() -> None:
    tune_gc()
    prefetcher = HermesPrefetcher(state_folder())
    _keep_alive()
    with suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            _keep_alive()
            print(json.dumps(prefetcher.reply(json.loads(line))), flush=True)
    os._exit(0)  # nobody is left to flush to


class HermesPrefetcher:
    def __init__(self, home: Path) -> None:
        self._home = home

    @cached_property
    def _manager(self) -> ProjectManager:
        return ProjectManager(self._home, watch=True)

    def reply(self, request: Json) -> dict[str, str]:
        """Return a `packet`, which may be empty, or why there is `nothing`, or an `error`."""
        try:
            with friendly_errors(self._home):
                return self._reply(request)
        except (MemexError, OSError) as error:
            return {"error": str(error)}
        except Exception as error:  # whose message may quote the query
            return {"error": f"memex failed with {type(error).__name__}."}

    def _reply(self, request: Json) -> dict[str, str]:
        folder, query = Path(request["folder"]), request["query"].strip()
        if not (location := os.path.exists(folder) and locate(folder)):
            return {"nothing": f"{quoting.name(str(folder))} is in no git repository."}
        if get_mode(location) is Mode.OFF:
            return {"nothing": f"The mode is off in {location.root}; see `memex v1 mode`."}
        known = self._manager.registry.find(location.main.root)
        if known and not known.followed:
            return {"nothing": f"{location.root} was removed; `memex init` brings it back."}
        project = self._manager.project(location)
        # Sync for the next turn, since no daemon does.
        sync_loop.request_sync(self._manager, project.id, sync_loop.ACTIVE_INTERVAL)
        with project.lock:
            view = project.view(is_denied=denied_in(location.root, folder), progress=_keep_alive)
            if not query:  # a session is starting, and only wants things made ready
                self._manager.semantic.warm_up(project.id)
                return {"packet": ""}
            budget = tokens(request["max_chars"] + 1) - 1  # the most that cannot be longer
            packet = for_task(view, query, request["max_items"], False, "", budget)
        return {"packet": _FENCE.sub("\u2039", packet.text) if packet.items else ""}


def _keep_alive(*_: object) -> None:
    """Put off the exit. This timer needs no thread of Python's, so it fires whatever is stuck."""
    faulthandler.dump_traceback_later(_IDLE_TIMEOUT, exit=True)


if __name__ == "__main__":
    main()
