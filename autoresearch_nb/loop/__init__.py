"""The loop, and one experiment from brief to ledger."""
