"""Tasks for agents, and the files that they are made of."""
