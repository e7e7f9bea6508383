# Li and Zhou's pool: 100 unpruned decision trees, each on its own bootstrap sample.

- family: bagged_trees
  params: {n_estimators: 1}
  copies: 100
