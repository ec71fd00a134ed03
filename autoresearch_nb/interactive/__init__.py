"""`faster` and `optimize`: work on the function or cell in front of the user, in their kernel."""
