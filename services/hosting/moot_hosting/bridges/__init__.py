"""Side services. A run goes on without them, and lists them under `degraded`."""
