"""Putting the evidence into plain words."""
