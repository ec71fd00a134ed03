"""What the user writes: campaign.toml, and the folder around it."""
