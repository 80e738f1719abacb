"""The API, one module for each kind of thing that it serves."""
