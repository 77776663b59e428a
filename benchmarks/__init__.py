"""Each module times one part of the product. docs/performance.md has the figures."""
