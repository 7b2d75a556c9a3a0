"""The built-in stages, a folder for each domain."""
