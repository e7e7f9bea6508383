"""Figures of one data set's findings, and of ranks over several."""
