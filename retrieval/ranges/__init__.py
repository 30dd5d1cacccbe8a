"""Range text, grounded to places."""
