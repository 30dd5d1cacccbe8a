"""What users import: records, checklists, names and documents. `importer.import_file` is the way in."""
