"""Options, configuration files and plugins."""
