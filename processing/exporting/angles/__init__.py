"""Angle results in the exchange formats of the coatings trade."""
