"""Answering a whole table of questions: `surefinch batch`."""
