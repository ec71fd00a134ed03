"""Reading metrics from what a benchmark prints."""
