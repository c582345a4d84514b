"""Set up a repository: the configuration, the pre-commit hook, the CI workflow and the baseline."""
