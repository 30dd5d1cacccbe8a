"""The sentences of the pages, and three ways to find them: by taxon, by keyword and by meaning."""
