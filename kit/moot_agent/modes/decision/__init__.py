"""Decision mode: agents evaluate a proposal, object and vote, and one of them commits."""
