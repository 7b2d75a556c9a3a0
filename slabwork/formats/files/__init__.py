"""One module for each format. They are imported when a suffix or a name calls for them."""
