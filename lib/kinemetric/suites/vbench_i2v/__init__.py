"""VBench-I2V (Huang et al., 2024; `vbench2_beta_i2v` in github.com/Vchitect/VBench at 45e79ec)."""

from kinemetric.suites.vbench_i2v import camera, likeness

METRICS = [*likeness.METRICS, *camera.METRICS]
