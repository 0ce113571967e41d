"""Self-contained HTML pages for scans, models and results."""
