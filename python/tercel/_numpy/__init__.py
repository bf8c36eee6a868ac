"""numpy's annotations and values. It is imported on meeting one, so numpy is loaded already."""
