"""The one decoder: from any tool output to text for reviewers, and its records and prose with offsets."""
