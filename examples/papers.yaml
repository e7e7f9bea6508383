# The two papers' experiments: 767 models on Phoneme, and bagged online grafting on ijcnn1.
#   snakemake --cores 2 --configfile examples/papers.yaml

results: results/papers

datasets:
  - bundled: phoneme
    branches: [rse]
  - name: ijcnn1
    url: https://raw.githubusercontent.com/X-DataInitiative/tick-datasets/9d959b6e53e17145e93e9849ff1f9f6d2de8ae51/binary/ijcnn1/ijcnn1.trn.bz2
    sha256: b38a4198ce142d43e96fb86d17b87211feec1f909ac344fa057455c69de29de3
    append:
      - url: https://raw.githubusercontent.com/X-DataInitiative/tick-datasets/9d959b6e53e17145e93e9849ff1f9f6d2de8ae51/binary/ijcnn1/ijcnn1.tst.bz2
        sha256: acd1db430684fdd3f0c768ecc49aa8e749d0004fc117611220c2aa576a7b6a24
    holdout: [70847, 35422, 35422]
    branches: [grafting]

pool: full
training:
  jobs: 16
graph:
  kind: rbf
selection:
  lams: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]

# The paper's single pass over raw pairs, at a lam that gives its accuracy of about 93%.
# For 98%, remove `mode`, `lam`, `powers` and `standardize`.
grafting:
  basis: raw
  mode: online
  lam: 0.001
  degree: 2
  powers: false
  standardize: false
  bags: 40
  rates: [0.5, 0.7, 0.8, 0.9]
  counts: [1, 5, 10, 15, 20, 30, 40]
