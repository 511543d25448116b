"""Following a framework from one release to the next."""
