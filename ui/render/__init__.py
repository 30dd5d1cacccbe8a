"""Verdicts as cards, terminal text, maps and briefs."""
