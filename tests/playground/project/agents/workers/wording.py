REASON = "the plain SDK says so"
