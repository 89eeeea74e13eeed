"""`dqs serve`: the HTTP API and the console, as thin front ends over the services."""
