"""Importing this module imports most of memex. Only the fork server in `command` does so."""

import gc
import pkgutil
from importlib import import_module

# Programs, and modules that few commands need and whose libraries are slow or start threads.
_LEFT_OUT = {"__main__", "hermes", "memory_tool", "neo4j", "review", "vectors"}


def _import_all(package):
    for module in pkgutil.iter_modules(import_module(package).__path__):
        if module.name in _LEFT_OUT:
            continue
        import_module(name := f"{package}.{module.name}")
        if module.ispkg:
            _import_all(name)


gc.disable()
_import_all("memex_v1")
gc.freeze()  # or the first collection in each child would copy all of the server's memory
gc.enable()
