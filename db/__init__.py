"""Tables, and every query and state change as a named function."""
