"""The reader behind Wright's command line and wire shapes, so that bench-proxy runs where Wright is not installed."""

NAME = "bench-proxy-stand-in"
VERSION = "0.1.0"
