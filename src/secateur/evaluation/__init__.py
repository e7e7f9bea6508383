"""Each branch run on every split, scored once on test rows, and summarised."""
