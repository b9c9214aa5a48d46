"""Outlines, name resolution and changes. Text in, values out: no disk, git or clock."""
