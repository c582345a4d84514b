"""Facts about plugin, marketplace and hooks manifests."""
