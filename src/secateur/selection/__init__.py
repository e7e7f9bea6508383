"""Weights for a pool, from its predictions."""
