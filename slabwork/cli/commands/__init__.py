"""A module for each command, with `register(commands)`. Each imports the library only when it runs."""
