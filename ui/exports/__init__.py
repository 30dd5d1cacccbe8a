"""Maps, briefs and conversations as files."""
