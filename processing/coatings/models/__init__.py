"""Angle models: training one, predicting with it, and testing its predictions."""
