"""Classes and steps that take the arguments of VBench's own, and write its files."""
