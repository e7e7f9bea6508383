"""From a table to arrays, folds and per-fold preprocessing."""
