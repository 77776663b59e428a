"""The call log: its records, the snapshots beside it, and how it is written and read."""
