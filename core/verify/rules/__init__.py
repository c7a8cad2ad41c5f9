"""Checks that can hold a claim, and never pass one."""
