# The suite and four raw exports, for `python -m benchmarks metrics`. They are not bundled: see suite.yaml.
# A table of values comes once for each loss that members are trained with.

results: results/metrics
data_folder: data
branches: [rse]

datasets:
  - path: suite/banana.csv.gz
  - path: suite/chess.csv.gz
  - path: suite/german.csv.gz
  - path: suite/ionosphere.csv.gz
  - path: suite/magic.csv.gz
  - path: suite/phoneme.csv.gz
  - path: suite/pima.csv.gz
  - path: suite/ring.csv.gz
  - path: suite/saheart.csv.gz
  - path: suite/spambase.csv.gz
  - path: suite/satimage.csv.gz
  - path: suite/segment.csv.gz
  - path: suite/vehicle.csv.gz
  - {path: exports/telco.csv, target: Churn, id: [customerID]}
  - {path: exports/reviews.csv.gz, target: Recommended IND}
  - &insurance {name: insurance, path: suite/insurance.csv, target: charges}
  - {<<: *insurance, name: insurance-mae, metric: mae}
  - {<<: *insurance, name: insurance-rmsle, metric: rmsle}
  - &wine {name: wine, path: suite/winequality-red.csv, target: quality, task: regression}
  - {<<: *wine, name: wine-mae, metric: mae}
  - {<<: *wine, name: wine-rmsle, metric: rmsle}
  - &concrete {name: concrete, path: suite/concrete.xlsx, target: "Concrete compressive strength(MPa, megapascals)"}
  - {<<: *concrete, name: concrete-mae, metric: mae}
  - {<<: *concrete, name: concrete-rmsle, metric: rmsle}
  - &ames {name: ames, path: exports/ames.csv, target: SalePrice, id: [PID], time: sold}
  - {<<: *ames, name: ames-mae, metric: mae}
  - {<<: *ames, name: ames-rmsle, metric: rmsle}
  - &bike {name: bike, path: exports/bike.csv, target: cnt, time: dteday}
  - {<<: *bike, name: bike-mae, metric: mae}
  - {<<: *bike, name: bike-rmsle, metric: rmsle}
