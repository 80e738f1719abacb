"""The map in a browser, and the JSON API beneath it."""
