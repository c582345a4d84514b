"""Audit again on each change."""
