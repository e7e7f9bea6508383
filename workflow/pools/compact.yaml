# The default: few fits, each of a different kind, and many members from each at no extra cost.

- family: logistic_regression
  params: {max_iter: 200}
  grid: {C: [0.1, 1, 100]}
- family: logistic_regression
  scaling: rank
  grid: {C: [0.1, 3]}
- family: ridge
  grid: {alpha: [1, 100]}
- family: ridge
  scaling: rank
  grid: {alpha: [1, 100]}
- family: sklearn.naive_bayes.GaussianNB
  task: classification
- family: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis
  task: classification
  params: {solver: eigen}
  grid: {shrinkage: [0.002, 0.1]}

- family: knn
  grid: &neighbours
    n_neighbors: [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 26, 32, 40, 50]
    weights: [uniform, distance]
- family: knn
  scaling: rank
  grid: *neighbours

- family: svm
  params: {gamma: 0.25x}
  grid: {C: [0.3, 2, 15]}
- family: svm
  params: {gamma: 1.5x}
  grid: {C: [1, 3, 10]}
- family: svm
  scaling: rank
  params: {kernel: laplacian, gamma: 1x}
  grid: {C: [1, 3, 10]}

- family: boosted_stumps
  params: {learning_rate: 0.3, max_bin: 64}
  grid: &rounds
    n_estimators: [10, 20, 30, 40, 60, 80, 100, 125, 150, 175, 200, 250, 300]
- family: xgboost
  params: {max_depth: 3, learning_rate: 0.1, subsample: 0.8, max_bin: 128}
  grid: *rounds
- family: xgboost
  params: {max_depth: 6, learning_rate: 0.08, subsample: 0.8, colsample_bynode: 0.3, min_child_weight: 0.3}
  grid: *rounds
- family: xgboost
  params: {max_depth: 10, learning_rate: 0.08, subsample: 0.8, colsample_bynode: 0.5, min_child_weight: 0.1, max_bin: 64}
  grid:
    n_estimators: [20, 30, 40, 60, 80, 100, 125, 150]

- family: extra_trees
  params: {max_features: 0.5}
  max_rows: 50000
  grid: &trees
    n_estimators: [4, 8, 12, 16, 24, 32, 48, 64, 80, 100]
- family: extra_trees
  scaling: rank
  params: {max_features: sqrt}
  max_rows: 50000
  grid: *trees
- family: random_forest
  params: {max_features: sqrt}
  max_rows: 10000
  grid:
    n_estimators: [4, 8, 16, 24, 32, 48]

- family: mlp
  max_rows: 20000
  params: {solver: lbfgs, hidden_layer_sizes: [32, 16], activation: tanh, alpha: 1.0, max_iter: 150}
- family: mlp
  max_rows: 50000
  params: {hidden_layer_sizes: [64, 64], alpha: 0.01, max_iter: 40, learning_rate_init: 0.004, batch_size: 128}
