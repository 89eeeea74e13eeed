"""Drafts assertions from a sample of rows. Every suggestion is then tried on the table itself."""
