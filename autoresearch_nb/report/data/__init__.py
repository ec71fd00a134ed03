"""The ledger as JSON, CSV and pandas tables."""
