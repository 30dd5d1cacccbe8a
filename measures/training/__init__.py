"""Fitting and calibrating the profiles on labelled data."""
