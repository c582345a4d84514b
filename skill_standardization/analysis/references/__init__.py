"""The paths and commands in documents, and what they resolve to."""
