"""The text that agents and people are given: its layout, its wording, and who made each change."""
