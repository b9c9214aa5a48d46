"""The checks. Each reads the snapshot and the disk, and yields findings. None changes anything."""
