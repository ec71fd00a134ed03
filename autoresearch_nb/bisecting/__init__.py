"""`bisect`: finding the commits that made a metric worse."""
