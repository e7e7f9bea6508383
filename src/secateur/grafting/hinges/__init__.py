"""Formulas over bends, steps, category groups and gaps, found from histograms of the residuals."""
