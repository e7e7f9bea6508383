"""Declaring, training and collecting a pool of models."""
