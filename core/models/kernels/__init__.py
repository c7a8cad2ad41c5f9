"""Faster forward passes than the stock code has, with the same results."""
