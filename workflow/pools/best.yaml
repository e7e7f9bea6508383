# The default pool, and more and longer runs of its slower families.

- default

- &trees
  family: symmetric_trees
  when: {sparse: false}
  derive: [means]
  priority: -1
  params: {rounds: 4000, learning_rate: 0.02, depth: 5}
  grid: &stages
    stage: [0.1, 0.2, 0.35, 0.55, 0.8, 1]
- <<: *trees
  derive: [means, crosses, arithmetic, neighbours]
  params: {rounds: 3000, learning_rate: 0.03, depth: 8, column_share: 0.15}

- &network
  family: network
  when: {sparse: false}
  derive: [means]
  priority: -2
  params: {epochs: 60, min_steps: 600, max_steps: 4000}
  grid: *stages
- <<: *network
  when: {sparse: false, rows: [3000, null]}
  derive: [means, crosses, neighbours]
  target: auto
  params: {epochs: 40, dropout: 0.05, weight_decay: 0.2}

- family: xgboost
  priority: -1
  derive: [means, arithmetic]
  params: {max_depth: 8, learning_rate: 0.03, subsample: 0.8, colsample_bytree: 0.3, min_child_weight: 1}
  grid:
    n_estimators: [50, 100, 200, 350, 600]
- family: gaussian_process
  when: {sparse: false, rows: [0, 2999], columns: [0, 300]}
  priority: -1
  scaling: rank
  grid: {noise: [0.3, 1, 3]}
- family: extra_trees
  priority: -1
  derive: [means]
  max_rows: 50000
  params: {max_features: 0.3, min_samples_leaf: 2}
  grid: {n_estimators: [50, 150]}
