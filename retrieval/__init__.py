"""Looking things up: taxa, places, range text, documents, tables and outside sources of records."""
