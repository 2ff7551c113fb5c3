"""The web page, and the API behind it."""
