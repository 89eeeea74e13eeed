"""Tells people of incidents."""
