"""From the loop's tip to a branch to merge."""
