"""Convert bytes to trees with byte spans."""
