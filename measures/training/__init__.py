"""Fitting and calibrating profiles from labelled species-place pairs."""
