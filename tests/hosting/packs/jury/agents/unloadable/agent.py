raise RuntimeError("the ledger is missing")
