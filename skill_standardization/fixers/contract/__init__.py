"""Fixers of the contract profile. Headings and labels that they insert are in the skill's language."""
