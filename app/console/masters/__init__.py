"""The Masters page: the database of masters, their histories and certificates."""
