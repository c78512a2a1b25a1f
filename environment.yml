# The same packages and bounds as pyproject.toml; a test keeps the two in step.
name: creep-select
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - charset-normalizer>=3.4
  - distributed>=2025.1
  - editables>=0.5
  - hatchling>=1.27
  - hypothesis>=6.100
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyterlab>=4.3
  - matplotlib>=3.10
  - mypy>=1.14
  - nbformat>=5.10
  - nbval>=0.11
  - numpy>=2.2
  - openpyxl>=3.1
  - packaging>=24
  - pandas>=3.0
  - papermill>=2.6
  - pooch>=1.8
  - pytest-xdist>=3.6
  - pytest>=8.3
  - python-calamine>=0.6,<0.13
  - pyyaml>=6
  - ruff>=0.9
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - statsmodels>=0.14
  - threadpoolctl>=3.5
  - tqdm>=4.66
