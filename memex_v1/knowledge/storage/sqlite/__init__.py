"""The default store: one SQLite file in the state folder. Start at `store`."""
