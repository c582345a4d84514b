"""Build the archive of a skill or a plugin."""
