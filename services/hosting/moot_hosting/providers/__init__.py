"""Ways of giving an agent somewhere to run."""
