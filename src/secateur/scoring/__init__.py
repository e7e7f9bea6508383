"""Metrics and decision rules, shared by every method."""
