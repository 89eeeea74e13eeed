"""Use cases of lineage: capturing it, asking about it, and marking what a fault has reached."""
