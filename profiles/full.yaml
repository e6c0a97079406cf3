# The papers' networks. The videos behind LV-Bench's table are not public, so VDE scores our clips.
networks: official
seed: 0
vde:
  chunks: 10
  weighting: linear
