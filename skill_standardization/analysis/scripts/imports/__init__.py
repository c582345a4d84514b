"""Resolve what bundled scripts import or source."""
