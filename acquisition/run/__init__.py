"""Running a plan: what is left to measure, getting there, exposing, and recording."""
