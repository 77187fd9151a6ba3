"""The one command for a timer: run, repeat, compare, report, prune and tell."""
