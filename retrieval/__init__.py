"""What the world knows: taxa, places and range text."""
