# conda env create -f environment.yml && conda activate ppkit && jupyter lab
name: ppkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget
  - bokeh
  - ipywidgets
  - jupyterlab
  - matplotlib-base
  - nltk
  - numba
  - numpy
  - pandas
  - pip
  - scikit-learn
  - scipy
  - pip:
      - libsvm-official # built from source, so it needs a C++ compiler; only tests use it
      - nbval
      - -e .
