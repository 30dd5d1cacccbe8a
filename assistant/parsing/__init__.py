"""Parsing a message into claims. Start at parser.py.

message.py splits it into words, the two `_entities` modules find its names, clauses.py cuts it into clauses,
intent.py tells what each asks, claim_builder.py makes the claims, and vetting.py checks them. The claims of
each kind come from occurrences.py, selections.py (lists and briefs), records.py and questions.py.
"""
