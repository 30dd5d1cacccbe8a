"""The probability that a taxon lives in a place: features, the models that weigh them, and their profiles."""
