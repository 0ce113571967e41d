"""The Process page: from a scan to a model and a result."""
