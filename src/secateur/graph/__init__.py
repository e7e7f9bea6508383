"""Normalised graph Laplacians over rows, as operators."""
