"""Scripts behind the figures in docs/results.md."""
