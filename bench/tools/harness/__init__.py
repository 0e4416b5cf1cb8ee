"""The parts of `check-kernels`."""
