"""Commits, branches and worktrees, made without touching the user's checkout."""
