"""What a proposer is told, and where that comes from."""
