"""The order of a scenario's versions."""

from semver import Version


def precedence(name: str) -> tuple[object, ...]:
    """A sort key: SemVer order, with any other name older than them all."""
    return (True, Version.parse(name), name) if Version.is_valid(name) else (False, name)
