"""Places: their names, their shapes and how they nest."""
