"""The page of `evaluate --report`: one run's scores, and where it goes wrong."""
