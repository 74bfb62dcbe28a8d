"""One envelope, told for a reader: what the sender did, and what it said."""

import json

from rich.text import Text

from moot_cli.terminal import words
from moot_shared.contracts.wire import JsonObject

STANCES = {
    "APPROVE": "green",
    "ACCEPT": "green",
    "REJECT": "red",
    "BLOCK": "bold red",
    "REVIEW": "yellow",
    "ABSTAIN": "yellow",
}
_LONGEST_DATA = 200

# The verb, its style, and the fields worth reading, of which the first is stressed if there are several.
_PLAIN: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "Proposal": ("proposes", "", ("option", "title", "rationale", "summary")),
    "CounterProposal": ("counters", "yellow", ("title", "summary")),
    "Accept": ("accepts", "green", ("reason",)),
    "Reject": ("rejects", "red", ("reason",)),
    "Withdraw": ("withdraws", "yellow", ("reason",)),
    "TaskRequest": ("asks for", "", ("title", "instructions")),
    "TaskAccept": ("takes the task", "green", ("reason",)),
    "TaskReject": ("turns it down", "red", ("reason",)),
    "TaskUpdate": ("reports", "", ("message",)),
    "TaskComplete": ("completes it", "green", ("summary",)),
    "TaskFail": ("gives up", "red", ("reason",)),
    "HandoffOffer": ("offers it to", "", ("target_participant", "scope", "reason")),
    "HandoffContext": ("passes on", "dim", ("context",)),
    "HandoffAccept": ("takes over", "green", ("reason",)),
    "HandoffDecline": ("declines", "red", ("reason",)),
    "ApprovalRequest": ("asks approval", "", ("action", "summary")),
    "Approve": ("approves", "green", ("reason",)),
    "Abstain": ("abstains", "yellow", ("reason",)),
    "Contribute": ("says", "", ("value",)),
    "Commitment": ("commits", "", ("action",)),
    "SessionCancel": ("cancels", "yellow", ("reason",)),
    "Signal": ("signals", "dim", ("signal_type", "data")),
}


def utterance(kind: str, data: JsonObject) -> tuple[Text, Text]:
    """A Decision vote's reason is kept for the table of votes."""
    reason = words(data.get("reason", ""))
    match kind:
        case "SessionStart":
            return Text("opens", "dim"), Text("the session", "dim")
        case "Evaluation":
            confidence = data.get("confidence")
            sure = f"{confidence:.0%} sure" if isinstance(confidence, int | float) else None
            return Text("advises ") + _stance(data.get("recommendation", "")), reason + aside(sure)
        case "Objection":
            severity = str(data.get("severity", "")).lower()
            return Text("objects ") + words(severity, "bold red" if severity == "critical" else "yellow"), reason
        case "Vote":
            return Text("votes ") + _stance(data.get("vote", "")), Text()
        case "Progress":
            done, total = data.get("progress"), data.get("total")
            share = f"{done / total:.0%}" if isinstance(done, float) and isinstance(total, float) and total else None
            return Text("is working", "dim"), words(data.get("message", ""), "dim") + aside(share)
    if kind not in _PLAIN:
        return words(kind), _value(data)
    verb, style, fields = _PLAIN[kind]
    parts = [_value(data[field]) for field in fields if data.get(field)]
    if style == "dim":
        return Text(verb, style), Text(" · ", style).join(parts)
    if parts and (len(parts) > 1 or kind in ("Commitment", "Contribute")):
        parts[0].stylize("bold")
    return Text(verb, style), Text(" · ").join(parts)


def aside(remark: str | None) -> Text:
    return Text(f" ({remark})", "dim") if remark else Text()


def _stance(value: object) -> Text:
    return words(str(value).upper(), STANCES.get(str(value).upper(), ""))


def _value(value: object) -> Text:
    if isinstance(value, str):
        return words(value)
    text = words(json.dumps(value, ensure_ascii=False))
    text.truncate(_LONGEST_DATA, overflow="ellipsis")
    return text
