"""What a language model thinks of a claim, read from one forward pass."""
