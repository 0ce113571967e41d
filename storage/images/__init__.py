"""Image files that other systems saved."""
