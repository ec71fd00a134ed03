"""Running the benchmark on two trees, pair by pair."""
