"""Grafting: one sparse formula over products of the columns, grown a few terms at a time."""
