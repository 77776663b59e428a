"""Trials: how they are planned, played and stored."""
