"""The browser console: pages over the library calls that the command line makes. It needs the `console` extra."""
