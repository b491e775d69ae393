# From the checkout: conda env create -f environment.yml && conda activate cext3
name: cext3
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - cma>=4.0
  - gymnasium>=1.1
  - jinja2>=3.1
  - joblib>=1.3
  - llvmlite>=0.44,<0.51
  - markupsafe>=2.1
  - matplotlib-base>=3.9
  - netcdf4>=1.7.2
  - numba>=0.61.2,<0.69
  - numpy>=2.2
  - openpyxl>=3.1
  - pandas>=2.2.2
  - pillow>=10
  - pyarrow-core>=17
  - libparquet
  - pydantic>=2.11,<3
  - pytest
  - pytorch-cpu>=2.6
  - pyyaml>=6.0
  - scikit-learn>=1.6
  - scipy>=1.15
  - threadpoolctl>=3.1
  - tqdm>=4.66
  - typer>=0.16
  - xarray>=2025.1
  - pip
  - pip:
      # Snakemake's own package is not on conda-forge.
      - snakemake>=9.27,<10
      - -e .
