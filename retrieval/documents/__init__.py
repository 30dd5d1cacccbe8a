"""The sentences of the pages, and three ways to find them: by taxon, by keyword and by meaning."""

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
