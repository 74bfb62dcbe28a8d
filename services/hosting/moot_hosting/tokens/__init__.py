"""The tokens that the MACP runtime knows agents and hosting by."""
