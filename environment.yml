name: kinemetric
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[book]
