"""What runs in child processes: all that parses an uploaded file, or that could run for long."""
