"""Facts derived from a skill, which checks and fixers share."""
