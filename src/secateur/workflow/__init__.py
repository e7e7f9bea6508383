"""The graph of jobs, and what the Snakefile needs to run it. Nothing here imports Snakemake."""
