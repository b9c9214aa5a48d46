"""Everything that is particular to a host, the client that a coding agent runs in.

Each host has a folder with up to three entry points. To add a host, write those and list them:

    hooks.py        a `HookAdapter`: payloads to events, replies to output   in `service.py`
    permissions.py  `deny_rules`: the files that its model may not read      in `denied_paths.py`
    install.py      a `SettingsHost`: where its settings are                 in `registry.py`

`codex/` is a plain example, and `kiro/` one without hooks. Adapters share `common/` and `shell/`.
They never import `install/` or an `install.py`, so that a check does not load the installer.
"""
