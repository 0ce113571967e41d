"""The figures on how a capture went, as far as its own frames can tell."""
