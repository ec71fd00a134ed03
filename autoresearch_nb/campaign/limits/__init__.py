"""When a campaign stops, and how its budget is shared among its phases."""
