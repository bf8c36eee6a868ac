"""Files and streams, for any format."""
