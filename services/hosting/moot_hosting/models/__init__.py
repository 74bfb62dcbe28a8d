"""The real model that the operator has switched on."""
