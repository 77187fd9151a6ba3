"""The catalogue: a file for each claim. `memory/peak_survives_child.py` is `memory.peak-survives-child`."""
