# Few fits of different kinds, chosen by the table's size. docs/pools.md explains the rules.

# Boosted trees. From 5,000 rows a fit stops once it no longer gains, so `rounds` is only a limit.
- &trees
  family: symmetric_trees
  when: &small {sparse: false, rows: [0, 4999]}
  priority: 3
  derive: [means]
  params: {rounds: 800, learning_rate: 0.05}
  grid: &stages
    stage: [0.1, 0.2, 0.35, 0.55, 0.8, 1]
- <<: *trees
  when: &large {sparse: false, rows: [5000, null]}
  params: {rounds: 2000}
- <<: *trees
  when: {sparse: false, rows: [0, 19999]}
  priority: 1
  params: {rounds: 800, depth: 3, learning_rate: 0.07, noise: 2}
- <<: *trees
  when: {sparse: false, rows: [300, 2999]}
  priority: 2
  derive: [means, crosses, arithmetic]
  params: {rounds: 600, learning_rate: 0.05, column_share: 0.15}
- <<: *trees
  when: {sparse: false, rows: [3000, 39999]}
  priority: 2
  derive: [means, crosses, arithmetic, neighbours]
  params: {rounds: 1500, depth: 7, column_share: 0.15}
- <<: *trees
  when: {sparse: false, rows: [40000, null]}
  priority: 2
  derive: [means, crosses, arithmetic]
  params: {rounds: 1500, column_share: 0.15}
- <<: *trees
  when: {sparse: false}
  task: regression
  priority: 1
  derive: [means, arithmetic]
  target: auto
  params: {rounds: 2000, column_share: 0.2}

# Networks.
- &network
  family: network
  when: {sparse: false, rows: [300, 2999], columns: [0, 300]}
  derive: [means]
  params: {depth: 2}
  grid: *stages
- <<: *network
  when: {sparse: false, rows: [3000, null]}
  target: auto
  params: {}

# Linear and Gaussian models.
- family: logistic_regression
  when: {cells: [0, 2000000]}
  priority: 2
  params: {C: 0.1, max_iter: 200}
- family: logistic_regression
  when: {cells: [0, 2000000]}
  priority: 2
  scaling: rank
  params: {C: 3}
- family: ridge
  priority: 2
  grid: {alpha: [1, 100]}
- family: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis
  task: classification
  when: {sparse: false, rows: [0, 19999], columns: [0, 100], classes: [0, 30]}
  params: {solver: eigen, shrinkage: 0.1}

# Models that keep their rows.
- family: knn
  when: {rows: [0, 19999]}
  priority: 1
  scaling: rank
  grid:
    n_neighbors: [1, 2, 4, 8, 15, 26, 50]
    weights: [uniform, distance]
- family: svm
  when: {rows: [0, 4999], classes: [0, 30]}
  params: {gamma: 0.25x}
  grid: {C: [0.3, 2, 15]}
- family: svm
  when: {rows: [0, 4999], classes: [0, 30]}
  scaling: rank
  params: {kernel: laplacian, gamma: 1x}
  grid: {C: [1, 3, 10]}
- family: gaussian_process
  when: {sparse: false, rows: [0, 2999], columns: [0, 300]}
  scaling: rank
  grid: {noise: [0.3, 1, 3]}

- family: extra_trees
  when: {sparse: false, rows: [0, 19999], columns: [0, 200]}
  params: {max_features: 0.5}
  grid: {n_estimators: [25, 100]}

# Sparse tables.
- family: xgboost
  when: {sparse: true}
  priority: 1
  params: {max_depth: 6, learning_rate: 0.1, subsample: 0.8, colsample_bytree: 0.3, min_child_weight: 0.3, max_bin: 32}
  grid: {n_estimators: [20, 40, 80, 130, 200]}
