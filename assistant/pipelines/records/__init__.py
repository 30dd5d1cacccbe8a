"""Questions that records answer by themselves, as attributed facts. Nothing here is scored."""
