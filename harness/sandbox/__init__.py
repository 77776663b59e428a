"""Confine agents, backends and checks with bubblewrap. docs/isolation.md says what is and isn't closed."""
