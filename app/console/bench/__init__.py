"""The Bench page: live view and capture."""
