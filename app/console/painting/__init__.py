"""The Painting page: a result, the spectra of its pixels, and maps."""
