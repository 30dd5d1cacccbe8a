"""Taxa: their names, their classification and their Wikipedia leads."""
