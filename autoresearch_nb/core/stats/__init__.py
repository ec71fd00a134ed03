"""Decisions about pairs of runs. Nothing here starts a process."""
