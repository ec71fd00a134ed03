"""Leaving the straight way up: stepping stones, fresh starts, and the user's last word."""
