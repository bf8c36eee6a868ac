"""What is done to files in one way on Windows, and in another everywhere else.

A *draft* is a new file that is to take the name of an old one, if there is one.

| Function | Does |
|---|---|
| `file_type(path)` | Gives the `stat.S_IF...` of what the path leads to, or 0 |
| `create_draft(draft, old)` | Opens it, for no more users than may read the file at `old` |
| `finish_draft(descriptor, path, status)` | Gives it the old file's rights, and syncs it |
| `rename(draft, path)` | Replaces `path` with it, in one step |
| `locked(file)` | Keeps other appenders out, for the length of a `with` |
"""

import sys

if sys.platform == "win32":
    from . import windows as system
else:
    from . import posix as system

__all__ = ["system"]
