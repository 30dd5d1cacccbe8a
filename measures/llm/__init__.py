"""Language models, local or hosted: their readings of species-place pairs, and the text that they write."""
