"""Runs on the host. Standard library only, Python 3.8."""
