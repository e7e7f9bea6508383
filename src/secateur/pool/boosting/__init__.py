"""Gradient boosting of symmetric trees."""
