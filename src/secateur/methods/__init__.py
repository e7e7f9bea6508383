"""Every way to turn a training view into a predictor. The workflow and the estimators call the same ones."""
