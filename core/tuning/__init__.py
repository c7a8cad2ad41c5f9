"""Fitting and measuring calibrations on labelled claims."""
