"""Maps and briefs as files."""
