"""Other tools, each written as its own users would write it."""
