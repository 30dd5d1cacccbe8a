"""Evidence from beyond the snapshot: record counts, checklists and documents."""
