"""Packs: open checklists, fetched from their publishers and indexed here. `store.Packs` is the way in."""
