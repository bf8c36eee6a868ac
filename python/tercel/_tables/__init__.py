"""Records into Arrow tables, and back. Only `entry` and `frames` load without pyarrow."""
