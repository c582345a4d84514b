"""The static values of expressions that build paths."""
