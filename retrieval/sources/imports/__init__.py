"""What users import: records, checklists, names and documents."""
