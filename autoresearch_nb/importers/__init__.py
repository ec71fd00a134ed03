"""Other autoresearch tools' logs and setups."""
