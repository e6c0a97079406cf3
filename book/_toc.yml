format: jb-book
root: index
parts:
  - caption: Manual
    chapters:
      - file: install
      - file: scoring
      - file: inputs
      - file: cluster
      - file: training
      - file: moving
      - file: vbench
      - file: vbench-long
      - file: vbench-i2v
      - file: vbench-trust
      - file: editing
      - file: chronomagic
      - file: videobench
      - file: curate
      - file: judge
      - file: local-judge
      - file: compare
      - file: correlate
      - file: reference
      - file: metrics
      - file: formats
      - file: notebooks
      - file: speed
      - file: citing
      - file: developing
  - caption: Benchmarks
    chapters:
      - file: generated/vbench
      - file: generated/vde
      - file: generated/editing
      - file: generated/chronomagic
      - file: generated/curate
      - file: generated/videobench
  - caption: Which metric can be trusted?
    chapters:
      - file: generated/human
      - file: generated/faults
      - file: generated/differences
