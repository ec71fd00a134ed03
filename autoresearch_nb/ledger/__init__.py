"""The append-only record, and what it adds up to."""
