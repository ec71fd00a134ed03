"""Two trees in, a comparison out. Nothing here knows of campaigns."""
