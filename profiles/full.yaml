# The papers' networks. The videos behind LV-Bench's table are not public, so VDE scores our clips.
networks: official
seed: 0
vde:
  workers: 0 # One on each GPU.
  # The last is there for the table that sets stand-ins beside their official forms.
  metrics: [vde, vbench, vbench.aesthetic_quality~laion_b32]
  chunks: 10
  weighting: linear
editing:
  workers: 0
chronomagic:
  workers: 0
  # The authors' videos are measured, and the book's own clips are shown as stored.
  measure: videos
  released: hub
  prompt_set: 150
faults:
  # The laptop profile's results are shown. `all` measures them on the official networks.
  measure: videos
vbench:
  workers: 0
  # One published model is measured again from the authors' videos. Name more to add them.
  measure: videos
  released: [LaVie]
curate:
  # As for the faults.
  measure: videos
