"""Assessing single claims. pipeline.py has the protocol, and each folder implements it for one kind."""
