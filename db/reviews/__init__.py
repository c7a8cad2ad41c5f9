"""Reviewing: the queue, reservations, labels, decisions and taking them back."""
