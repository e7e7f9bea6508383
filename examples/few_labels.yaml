# What is the graph worth when labels are scarce? Pools train on the labelled rows alone, and the graph
# is absent (`none`), over the labelled rows, or over all training rows. Test folds keep their labels.
#   snakemake tables --cores 2 --configfile examples/few_labels.yaml

results: results/few-labels
branches: [rse]
datasets:
  - bundled: phoneme
  - bundled: magic
vary:
  label_rate: [0.05, 0.1, 0.2]
  pool: [bagging, compact]
  graph.rows: [none, labelled, all]
