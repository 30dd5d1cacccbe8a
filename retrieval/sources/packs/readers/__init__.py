"""One module for each publisher's layout. Each has `read(folder, places)`, which returns a `Release`."""
