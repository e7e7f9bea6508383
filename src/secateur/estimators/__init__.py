"""scikit-learn estimators over both branches."""
