"""Two trees in, pairs of runs out: workspaces, processes, the seal and output formats."""
