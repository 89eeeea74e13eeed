"""Sources, engines, the store and file formats."""
