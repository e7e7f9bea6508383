# What the jobs need under `snakemake --sdm conda`. The library itself comes from Snakemake's environment.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - clarabel=0.11.1
  - cvxpy-base=1.9.2
  - faiss-cpu=1.10.0
  - jinja2=3.1
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pip
  - platformdirs=4
  - py-xgboost=3.2.0=cpu*
  - pyarrow=25.0.0
  - pydantic=2
  - pyyaml=6
  - requests=2
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - threadpoolctl=3
  # conda-forge's builds of these are older than Secateur needs.
  - pip:
      - chardet==7.8.0
      - python-calamine==0.12.0
      - skops==0.16.0
