"""Using a painting's spectra."""
