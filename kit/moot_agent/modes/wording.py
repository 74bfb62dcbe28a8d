"""The pieces that a commitment's reason is made of."""

from collections.abc import Iterable, Sequence

from moot_agent.tables import Remark


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def said(name: str, reason: str) -> str:
    return f"{name}: {reason.rstrip('.')}" if reason else name


def quoted(remarks: Iterable[Remark]) -> str:
    """Sentences to follow another."""
    return "".join(f" {said(remark.by, remark.reason)}." for remark in remarks if remark.reason)
