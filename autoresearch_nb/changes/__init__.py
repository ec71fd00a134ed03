"""What a commit changes, what that costs, and whether it is allowed."""
