"""Measure one run of a skill, or a whole session, from a Copilot CLI log."""
