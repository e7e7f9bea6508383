"""One offline page, and one table, for all of a run's results."""
