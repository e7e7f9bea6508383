# Few fits of different kinds, chosen by the table's size. The manual's page on pools has the rules.

# Boosted trees. A fit on 4,000 rows or more stops once it no longer gains, so `rounds` is only a limit.
- &trees
  family: symmetric_trees
  when: {sparse: false, rows: [0, 4999]}
  priority: 3
  derive: [means]
  params: {rounds: 800, learning_rate: 0.05}
  grid: &stages
    stage: [0.1, 0.2, 0.35, 0.55, 0.8, 1]
- <<: *trees
  when: {sparse: false, rows: [5000, null]}
  params: {rounds: 2000}
# On a long or wide table, a small booster comes first, so that a short time limit still has one to ship.
- &small
  family: symmetric_trees
  when: {sparse: false, rows: [10000, null]}
  priority: 4
  max_rows: 10000
  derive: [means]
  params: {rounds: 150, depth: 4, learning_rate: 0.15}
- <<: *small
  when: {sparse: false, rows: [0, 9999], cells: [100000, null]}
- <<: *trees
  when: {sparse: false, rows: [0, 19999]}
  priority: 1
  params: {rounds: 800, depth: 3, learning_rate: 0.07, noise: 2}
- <<: *trees
  when: {sparse: false, rows: [300, 2999]}
  priority: 2
  derive: [means, crosses, arithmetic]
  params: {rounds: 600, learning_rate: 0.05, column_share: 0.15}
- &crossed
  <<: *trees
  when: {sparse: false, rows: [3000, 39999]}
  task: classification
  priority: 2
  derive: [means, crosses, arithmetic]
  params: {rounds: 3000, learning_rate: 0.03, depth: 7, row_share: 0.8, column_share: 0.15}
# Neighbours' means are slow to serve, and gain much only in regression.
- <<: *crossed
  task: regression
  derive: [means, crosses, arithmetic, neighbours]
- <<: *crossed
  when: {sparse: false, rows: [40000, null]}
  task: null
  params: {rounds: 3000, learning_rate: 0.03, row_share: 0.8, column_share: 0.15}
- <<: *trees
  when: {sparse: false}
  task: regression
  priority: 1
  derive: [means, arithmetic]
  target: auto
  params: {rounds: 2000, column_share: 0.2}

# Trees of any shape, which find other interactions.
- &xgboost
  family: xgboost
  when: {sparse: false, rows: [300, 2999], columns: [0, 300], classes: [0, 5]}
  derive: [means]
  params: {max_depth: 4, learning_rate: 0.05, subsample: 0.8, colsample_bytree: 0.4, max_bin: 64}
  grid:
    n_estimators: [30, 60, 100, 160, 260, 400]
- <<: *xgboost
  when: {sparse: false, rows: [3000, 19999], columns: [0, 300], classes: [0, 5]}
  params: {max_depth: 7, learning_rate: 0.05, subsample: 0.8, colsample_bytree: 0.4, min_child_weight: 2}
- <<: *xgboost
  when: {sparse: false, rows: [20000, 199999], columns: [0, 300], cells: [0, 5000000], classes: [0, 5]}
  priority: -1
  params: {max_depth: 9, learning_rate: 0.06, subsample: 0.8, colsample_bytree: 0.4, min_child_weight: 5}
  grid:
    n_estimators: [50, 90, 150, 250, 400]
- <<: *xgboost
  when: {sparse: false, rows: [1000, 19999], columns: [301, 2000], classes: [0, 2]}
  params: {max_depth: 7, learning_rate: 0.1, subsample: 0.8, colsample_bytree: 0.15, min_child_weight: 0.5, max_bin: 32}
  grid:
    n_estimators: [30, 60, 120, 250]
# Few rows of many columns hold few that matter, so each tree searches them all.
- <<: *xgboost
  when: {sparse: false, rows: [0, 999], columns: [301, null], cells: [0, 5000000], classes: [0, 5]}
  params: {max_depth: 4, learning_rate: 0.1, subsample: 0.8, max_bin: 16}
  grid:
    n_estimators: [15, 30, 60, 100]

- family: grafting
  when: {sparse: false, rows: [300, 39999], columns: [0, 300], classes: [0, 10]}
  priority: 1
  params: {basis: hinges}

# Networks. Values are less noisy than classes, and need less restraint.
- &network
  family: network
  when: {sparse: false, rows: [300, 2999], columns: [0, 300]}
  derive: [means]
  params: {width: 64}
  grid: *stages
- <<: *network
  when: {sparse: false, rows: [3000, null]}
  task: classification
  params: {width: 96, epochs: 40}
- <<: *network
  when: {sparse: false, rows: [3000, null]}
  task: regression
  derive: [means, arithmetic]
  params: {width: 96, dropout: 0, weight_decay: 0.1, epochs: 60, max_steps: 4000}

# Linear models.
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

# Models that keep their rows.
- family: knn
  when: {rows: [0, 19999]}
  priority: 1
  scaling: rank
  grid:
    n_neighbors: [1, 2, 4, 8, 15, 26, 50]
    weights: [uniform, distance]
- family: knn
  when: {sparse: false, rows: [300, 49999], columns: [2, 120], classes: [0, 30]}
  scaling: learnt
  max_rows: 50000
  grid:
    n_neighbors: [1, 2, 4, 8, 15, 26, 50]
    weights: [distance]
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
  derive: [arithmetic]
  grid: {noise: [0.3, 1, 3]}

- family: extra_trees
  when: {sparse: false, rows: [0, 19999], cells: [0, 500000], columns: [0, 200], classes: [0, 30]}
  params: {max_features: 0.5}
  grid: {n_estimators: [25, 100]}
- family: extra_trees
  when: {sparse: false, rows: [3000, 19999], columns: [0, 12], classes: [0, 30]}
  task: classification
  scaling: rank
  params: {max_features: sqrt}

# Sparse tables. Linear models are cheap at any size, and columns that share a unit are best left unscaled.
- family: logistic_regression
  when: {sparse: true}
  priority: 2
  params: {C: 1}
- family: logistic_regression
  when: {sparse: true}
  priority: 2
  scaling: none
  params: {C: 10}
- family: ridge
  when: {sparse: true}
  priority: 2
  scaling: none
  grid: {alpha: [0.3, 3]}
- family: xgboost
  when: {sparse: true}
  priority: 1
  params: {max_depth: 6, learning_rate: 0.1, subsample: 0.8, colsample_bytree: 0.3, min_child_weight: 0.3, max_bin: 32}
  grid: {n_estimators: [20, 40, 80, 130, 200]}
