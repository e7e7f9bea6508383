"""Libraries' fitted estimators as the shapes of `secateur.model`.

These modules import none of those libraries and only read attributes, so they serve the contents of an old
saved model as well as a live estimator. What has no shape raises NoShape.
"""
