"""Fixers: pure functions from a skill and a problem to changes. A fixer that yields nothing offers no fix."""
