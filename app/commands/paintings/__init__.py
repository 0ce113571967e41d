"""The commands for paintings: from a scan to spectra, and from those to pictures and maps."""
