"""Charts, and the pictures that runs left."""
