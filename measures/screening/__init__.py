"""What a small fitted model tells of a message: its concern, its language and its qualifiers."""
