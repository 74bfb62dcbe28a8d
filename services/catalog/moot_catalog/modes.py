"""The coordination modes that every runtime has: their rules, and the messages that a kickoff may be."""

from typing import NamedTuple

from msgspec import Struct

from moot_catalog import rules
from moot_catalog.nodes import Node, Report, quoted
from moot_shared.errors import closest

ANY_MODE = "*"
DECISION = "macp.mode.decision.v1"
QUORUM = "macp.mode.quorum.v1"
MODE_VERSION = "1.0.0"


class Mode(NamedTuple):
    word: str  # as in its name, and in that of its protobuf package
    rules: type[Struct] | None  # None where the runtime takes any
    messages: dict[str, tuple[str, ...]]  # with the fields that each must have; the one that opens comes first
    initiator_opens: bool = False


_PROPOSAL, _TASK, _HANDOFF, _REQUEST = ("proposal_id",), ("task_id",), ("handoff_id",), ("request_id",)
MODES = {
    DECISION: Mode(
        "decision",
        rules.DecisionRules,
        {
            "Proposal": (*_PROPOSAL, "option"),
            "Evaluation": (*_PROPOSAL, "recommendation"),
            "Objection": _PROPOSAL,
            "Vote": (*_PROPOSAL, "vote"),
        },
    ),
    "macp.mode.proposal.v1": Mode(
        "proposal",
        rules.ProposalRules,
        dict.fromkeys(("Proposal", "Accept", "Reject", "Withdraw"), _PROPOSAL)
        | {"CounterProposal": (*_PROPOSAL, "supersedes_proposal_id")},
    ),
    "macp.mode.task.v1": Mode(
        "task",
        rules.TaskRules,
        dict.fromkeys(("TaskRequest", "TaskAccept", "TaskReject", "TaskUpdate", "TaskComplete", "TaskFail"), _TASK),
        initiator_opens=True,
    ),
    "macp.mode.handoff.v1": Mode(
        "handoff",
        rules.HandoffRules,
        {"HandoffOffer": (*_HANDOFF, "target_participant")}
        | dict.fromkeys(("HandoffContext", "HandoffAccept", "HandoffDecline"), _HANDOFF),
        initiator_opens=True,
    ),
    QUORUM: Mode(
        "quorum",
        rules.QuorumRules,
        {"ApprovalRequest": (*_REQUEST, "required_approvals")}
        | dict.fromkeys(("Approve", "Reject", "Abstain"), _REQUEST),
        initiator_opens=True,
    ),
    "ext.multi_round.v1": Mode("multi_round", None, {"Contribute": ("value",)}),
}


def rule_shapes(mode: str) -> list[type[Struct]]:
    """What a policy for this mode has to fit. None for an extension mode."""
    return [known.rules for name, known in MODES.items() if known.rules and mode in (name, ANY_MODE)]


def check_mode_name(at: Node, report: Report) -> None:
    name = at.string
    if not name or name in MODES:
        return
    by_word = {mode.word: known for known, mode in MODES.items()}
    parts = name.lower().replace("-", "_").split(".")[:8]
    meant = next((by_word[word] for part in parts if (word := closest(part, by_word))), None)
    advice = f"did you mean '{meant}'?" if meant else f"the built-in modes are {', '.join(MODES)}"
    # Extensions cannot take names in the standard's namespace.
    if name.startswith("macp.mode.") or (meant and ("." not in name or (closest(name, [meant]) and parts[0] != "ext"))):
        report.flag(at, f"unknown mode {quoted(name)}; {advice}")
    else:
        report.warn(at, f"unknown mode {quoted(name)} works only on a runtime that has it as an extension; {advice}")


def check_mode(launch: Node, report: Report) -> None:
    name, version = launch.get("modeName"), launch.get("modeVersion")
    check_mode_name(name, report)
    if name.string in MODES and version.string not in ("", MODE_VERSION):
        report.warn(version, f"the runtime has {name.string} in one version, and refuses others; write {MODE_VERSION}")
