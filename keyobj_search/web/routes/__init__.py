"""The JSON API. Each route checks its request and calls the public Python API."""
