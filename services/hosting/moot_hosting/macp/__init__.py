"""Hosting's side of the MACP runtime. Nothing here sends an envelope."""
