"""An MCP relay that hides what a condition hides and records every call."""

VERSION = "0.1.0"
