"""Numbers, dates, times and identifiers, compared by value."""
