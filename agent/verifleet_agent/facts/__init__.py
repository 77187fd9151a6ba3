"""Facts about a host. `collect` reads files; everything else here is a pure function of what it read."""
