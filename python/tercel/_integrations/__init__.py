"""The private parts of the modules for other frameworks."""
