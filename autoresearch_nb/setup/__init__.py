"""Creating a campaign, and its preflight."""
