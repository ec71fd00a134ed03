"""Cost flags: what a change adds that is dear to maintain, and so must gain more."""
