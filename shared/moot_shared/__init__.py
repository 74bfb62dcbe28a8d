"""What crosses a process boundary: contracts, errors, clients and web plumbing."""
