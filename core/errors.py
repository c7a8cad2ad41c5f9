"""Errors whose message is written for the user, and is shown without a traceback."""


class SourcedeskError(Exception):
    """Something went wrong that the user can act on."""


class InputError(SourcedeskError):
    """A file, record or setting was refused."""


class ModelError(SourcedeskError):
    """A model could not be loaded or gave no usable result."""


class CalibrationError(SourcedeskError):
    """A calibration cannot be read, fitted, or used with these models."""
