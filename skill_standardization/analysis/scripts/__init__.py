"""Static analysis of scripts: their syntax trees, paths, command lines and capabilities."""
