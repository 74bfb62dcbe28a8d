"""From a request to a final status."""
