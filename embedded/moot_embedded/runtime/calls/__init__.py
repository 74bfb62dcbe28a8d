"""The RPCs, by subject. A method named after an RPC serves it; a Refusal that escapes becomes its gRPC status."""
