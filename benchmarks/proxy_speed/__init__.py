"""What the proxy adds to a call, beside its peers. docs/performance.md gives the method."""
