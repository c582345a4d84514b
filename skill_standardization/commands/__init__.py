"""One function for each use case. Each function returns a value and prints nothing."""
