"""What goes with a released answer: footnotes to its sources, and a receipt."""
