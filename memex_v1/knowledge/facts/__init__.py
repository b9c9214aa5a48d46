"""Record and review facts on behalf of agents and people. `model/` explains what a fact is."""
