"""What has been shown of a campaign's result, and the audit of its ledger."""
