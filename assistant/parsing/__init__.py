"""Reading a message into claims."""
