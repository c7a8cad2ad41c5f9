"""The `serve` process: dashboard and API on one port, behind one guard, with a supervised worker."""
