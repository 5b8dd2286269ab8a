"""Files that are copied into bundles, and run there."""
