"""From a benchmark's output to a comparison."""
