"""From a camera's counts to responses: darks, flats, whites, and one resampling."""
