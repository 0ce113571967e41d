"""The `angles` and `masters` commands, for coated panels."""
