"""Assessing whether a taxon lives in a place."""
