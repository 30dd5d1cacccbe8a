"""Open questions: candidate answers from retrieved passages, their measures and their confidence."""
