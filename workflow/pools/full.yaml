# 767 classifiers, of the families in the 2018 Phoneme post, whose own grid was not published.

- family: svm  # 63
  grid:
    gamma: [0.1x, 0.3x, 1x, 2x, 4x, 8x, 16x]
    C: [0.1, 0.3, 0.5, 1, 2, 3, 5, 10, 30]

- family: knn  # 200
  grid:
    n_neighbors: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 15, 17, 19, 21, 25, 29, 33, 37, 41, 47, 55, 65, 75]
    weights: [uniform, distance]
    p: [1, 2]
- family: knn
  scaling: rank
  grid:
    n_neighbors: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 15, 17, 19, 21, 25, 29, 33, 37, 41, 47, 55, 65, 75]
    weights: [uniform, distance]
    p: [1, 2]

- family: decision_tree  # 48
  grid:
    criterion: [gini, entropy]
    max_depth: [3, 5, 7, 9, 12, null]
    min_samples_leaf: [1, 3, 8, 20]

- family: bagged_trees  # 40
  grid:
    min_samples_leaf: [1, 5]
    max_samples: [0.5, 1.0]
    n_estimators: &trees [5, 10, 15, 20, 30, 40, 50, 60, 80, 100]

- family: random_forest  # 60
  grid:
    max_features: [1, 2, 3]
    min_samples_leaf: [1, 3]
    n_estimators: *trees

- family: extra_trees  # 60
  grid:
    max_features: [1, 3, 1.0]
    min_samples_leaf: [1, 3]
    n_estimators: *trees

- family: xgboost  # 240
  grid:
    max_depth: [2, 4, 6, 8, 12]
    learning_rate: [0.05, 0.2]
    subsample: [0.7, 1.0]
    n_estimators: &rounds [5, 10, 20, 30, 50, 75, 100, 130, 160, 200, 250, 300]

- family: boosted_stumps  # 48
  grid:
    learning_rate: [0.05, 0.2, 0.5, 1.0]
    n_estimators: *rounds

- family: logistic_regression  # 8
  grid:
    C: [0.0001, 0.001, 0.01, 0.1, 1, 10, 100, 1000]
