"""Reading tables as people save them. `files.open_table` is the way in."""
