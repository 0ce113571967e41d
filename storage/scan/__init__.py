"""The scan file: every raw reading, and what it shows."""
