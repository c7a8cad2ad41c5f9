"""Making the shipped adapter and calibration."""
