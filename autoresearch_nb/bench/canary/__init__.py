"""Proof that a command runs a tree's own code: with that code broken, it must notice."""
