"""Where lineage events come from, and where they go."""
