# Every setting, with its default and meaning, is in workflow/schemas/config.schema.json.
# A file given with --configfile is merged into this one: sections inherit, lists replace.

datasets:
  - bundled: phoneme
  - bundled: magic
    branches: [grafting]

seed: 0
folds: 5
metric: auto
effort: default

graph:
  kind: knn
  neighbours: 10

selection:
  lams: [1, 2, 4, 8, 16, 32, 64, 128]
  solver: active-set
  max_models: null
  max_latency: null

grafting:
  bags: 10
  rates: [0.2]
  counts: [1, 5, 10, 15, 20, 30, 40]

figures:
  formats: [png, svg]
  dpi: 150
  width: 6.5
  font_size: 9
