"""What is particular to each coding agent: its flags, its settings and what it prints."""
