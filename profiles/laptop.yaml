# Minutes on two cores. Metrics on stand-in networks carry a ~ in their names.
networks: portable
seed: 0
vde:
  chunks: 10
  weighting: linear
