"""Lineage: what events say of it, and walks over the graph."""
