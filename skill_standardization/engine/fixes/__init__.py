"""Plan fixes in memory and verify them."""
