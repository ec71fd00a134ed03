"""Starting, timing and ending commands."""
