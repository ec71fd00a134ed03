"""Asking a proposer for a change, in a tree of its own, and committing what it made."""
