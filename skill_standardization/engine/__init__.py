"""Discover skills, run checks, cache results, and plan fixes."""
