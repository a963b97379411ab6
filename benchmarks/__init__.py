"""Long measurements of the product beside its peers. docs/benchmarks.md has the commands."""
