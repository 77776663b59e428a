"""Read meaning out of call logs and results."""
