"""Model families. Each module has two functions, and an entry in `secateur.pool.spec.FAMILIES`.

`fit(recipe, sample)` returns the state that all of the recipe's members share. It is made of arrays,
plain containers and estimators, so that it can be saved without pickle.

`predict(recipe, state, X, classes)` returns, for each member, a (rows, classes) array of probabilities
or a (rows, 1) array of values, and the share of the call's time that the member would take alone.

A module may add `dumps(state)`, `loads(data)` and `SUFFIX`, to save in a format other than that of skops.
"""
