"""Runs in Hermes's environment: its own discovery and MemoryManager, with a turn for each line."""

import json
import logging
import sys

from agent.memory_manager import MemoryManager, build_memory_context_block
from agent.runtime_cwd import set_session_cwd
from hermes_cli.config import load_config
from plugins.memory import load_memory_provider

logging.basicConfig(filename=sys.argv[1], level=logging.DEBUG, format="%(levelname)s %(message)s")
manager = MemoryManager()
manager.add_provider(load_memory_provider(load_config()["memory"]["provider"]))
manager.initialize_all(session_id="one", platform="cli")

for number, line in enumerate(sys.stdin, 1):
    prompt, folder = json.loads(line)
    set_session_cwd(folder)
    manager.on_turn_start(number, prompt)
    packet = manager.prefetch_all(prompt)
    manager.sync_all(prompt, "Done.")
    manager.queue_prefetch_all(prompt)
    print(json.dumps([packet, build_memory_context_block(packet)]), flush=True)

manager.on_session_end([])
manager.shutdown_all()
