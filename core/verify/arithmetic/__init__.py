"""Recomputing a figure that no source states."""
