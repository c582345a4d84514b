"""Value types, errors, path functions and messages. No I/O."""
