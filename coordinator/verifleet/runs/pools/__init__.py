"""Runners: processes that carry out hosts' shares of a run for the command that planned it."""
