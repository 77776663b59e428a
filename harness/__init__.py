"""Runs agents on scenarios through the proxy, grades what they leave, and reports."""
