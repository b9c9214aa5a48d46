"""Turn what `extractors/` finds in commits, ADRs and comments into stored, anchored facts."""
