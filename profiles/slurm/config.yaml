# snakemake --profile profiles/slurm
# The rules scale their own threads, memory and runtime by the data's size. Add your account and partition:
#   default-resources: {slurm_account: NAME, slurm_partition: NAME}
executor: slurm
jobs: 50
local-cores: 2
latency-wait: 30
# Each retry doubles a job's memory and runtime, and keeps the models and bags that it had finished.
retries: 2
keep-going: true
# Short jobs share an allocation. Downloads, figures, the report and copying run on the submitting node.
groups: [matrix=selection, weights=selection]
