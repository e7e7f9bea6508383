"""Charts of a run's findings as plain data, and their drawing as image files. The report shows them too."""
