"""Whether a painting's capture can be trusted."""
