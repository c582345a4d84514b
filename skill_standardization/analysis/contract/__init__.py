"""Extract the facts about a skill that the contract profile checks."""
