"""Read files from disk, memory, archives and git through one interface."""
