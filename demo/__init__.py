"""A small food-delivery lakehouse, and the story that `make demo` tells with it."""
