"""The `refactor` command, which makes a skill conform to a profile."""
