"""From a trace to its report."""
