"""Running a benchmark, and reading what it prints."""
