"""A small fitted model that screens each message for safety concerns, its language and its qualifiers."""
