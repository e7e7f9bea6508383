# Sixteen public data sets, three seeds each. They are not bundled: the 13 .csv.gz files are from the KEEL
# repository, with the label in `target`, and the other three are as Lantz, Cortez et al. and Yeh published them.
#   snakemake --cores 2 --configfile examples/suite.yaml --config data_folder=FOLDER
# Put `tables` before the options to skip the models, figures and report.

results: results/suite
data_folder: data/suite
branches: [rse]
vary:
  seed: [0, 1, 2]

datasets:
  - path: banana.csv.gz
  - path: chess.csv.gz
  - path: german.csv.gz
  - path: ionosphere.csv.gz
  - path: magic.csv.gz
  - path: phoneme.csv.gz
  - path: pima.csv.gz
  - path: ring.csv.gz
  - path: saheart.csv.gz
  - path: spambase.csv.gz
  - path: satimage.csv.gz
  - path: segment.csv.gz
  - path: vehicle.csv.gz
  - {path: insurance.csv, target: charges}
  - {path: winequality-red.csv, target: quality, task: regression}
  - {path: concrete.xlsx, target: "Concrete compressive strength(MPa, megapascals)"}
