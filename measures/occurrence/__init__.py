"""The probability of presence from documents and relatives, with no language model."""
