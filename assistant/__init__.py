"""The agent: read a message into claims, assess each, and gate."""
