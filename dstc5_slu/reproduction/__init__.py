"""The whole study: which networks it needs, their cached results, and its write-up."""
