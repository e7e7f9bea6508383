# Boosted trees and the models that cost next to nothing.

- &trees
  family: symmetric_trees
  when: {sparse: false}
  priority: 3
  derive: [means]
  params: {rounds: 600, learning_rate: 0.08}
  grid:
    stage: [0.1, 0.2, 0.35, 0.55, 0.8, 1]
- <<: *trees
  when: {sparse: false, rows: [300, 39999]}
  priority: 2
  derive: [means, crosses, arithmetic]
  params: {rounds: 400, learning_rate: 0.1, column_share: 0.12}

- family: logistic_regression
  when: {cells: [0, 300000]}
  scaling: rank
  params: {C: 1}
- family: ridge
  grid: {alpha: [1, 100]}
- family: knn
  when: {rows: [0, 9999]}
  scaling: rank
  grid:
    n_neighbors: [1, 4, 15, 50]
    weights: distance
- family: gaussian_process
  when: {sparse: false, rows: [0, 1499], columns: [0, 100]}
  scaling: rank

- family: logistic_regression
  when: {sparse: true}
  grid: {C: [0.3, 10]}
- family: xgboost
  when: {sparse: true}
  params: {max_depth: 4, learning_rate: 0.2, colsample_bytree: 0.3, max_bin: 32}
  grid: {n_estimators: [20, 50, 100]}
