"""The result file, of a picture or of panels."""
