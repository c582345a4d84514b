"""`Skill` and `Repository`: the only file access that a check has."""
