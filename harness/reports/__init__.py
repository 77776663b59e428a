"""Show logs and results to people and to other programs."""
