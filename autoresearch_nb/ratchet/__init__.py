"""Commits, branches and the trees that a campaign owns."""
