"""Learning from labels: measuring the verifier, fitting a calibration, and choosing its threshold."""
