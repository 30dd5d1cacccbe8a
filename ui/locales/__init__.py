"""The message catalogues, one folder for each language. docs/architecture.md describes their format."""
