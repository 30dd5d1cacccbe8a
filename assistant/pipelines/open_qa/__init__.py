"""Answering open questions from retrieved passages."""
