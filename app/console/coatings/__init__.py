"""The Coatings page: colour through the angles, and the verdicts of a batch."""
