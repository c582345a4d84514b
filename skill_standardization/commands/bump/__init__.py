"""The `bump` command, which releases a new version of a skill."""
