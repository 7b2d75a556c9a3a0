"""One module for each kind of file, each with a `read` function. They are imported when first needed."""
