"""Errors, text, files and keys: what every other part uses."""
