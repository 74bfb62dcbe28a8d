"""Hosting runs launches: it mints tokens, starts agents, observes their session and keeps the record."""
