"""The registry and the checks. A check is pure: no disk, clock, environment or output."""
