"""A valid message of every type in every mode, for tests to vary."""

from macp.modes.handoff.v1 import handoff_pb2
from macp.modes.multi_round.v1 import multi_round_pb2
from macp.modes.proposal.v1 import proposal_pb2
from macp.modes.quorum.v1 import quorum_pb2
from macp.modes.task.v1 import task_pb2

from tests.runtime.client import DECISION, PAYLOADS, envelope

PROPOSAL, TASK, HANDOFF, QUORUM = (f"macp.mode.{name}.v1" for name in ("proposal", "task", "handoff", "quorum"))
MULTI_ROUND = "ext.multi_round.v1"


def _payloads(module, common, **kinds):
    return {kind: (getattr(module, f"{kind}Payload"), common | fields) for kind, fields in kinds.items()}


MOVES = {
    DECISION: {kind: PAYLOADS[kind] for kind in ("Proposal", "Evaluation", "Objection", "Vote")},
    PROPOSAL: _payloads(
        proposal_pb2,
        {"proposal_id": "p1"},
        Proposal={},
        CounterProposal={"proposal_id": "p2", "supersedes_proposal_id": "p1"},
        Accept={},
        Reject={},
        Withdraw={},
    ),
    TASK: _payloads(
        task_pb2,
        {"task_id": "t1"},
        TaskRequest={},
        TaskAccept={},
        TaskReject={},
        TaskUpdate={},
        TaskComplete={},
        TaskFail={},
    ),
    HANDOFF: _payloads(
        handoff_pb2,
        {"handoff_id": "h1"},
        HandoffOffer={"target_participant": "ann"},
        HandoffContext={},
        HandoffAccept={},
        HandoffDecline={},
    ),
    QUORUM: _payloads(
        quorum_pb2, {"request_id": "r1"}, ApprovalRequest={"required_approvals": 2}, Approve={}, Reject={}, Abstain={}
    ),
    MULTI_ROUND: _payloads(multi_round_pb2, {"value": "5"}, Contribute={}),
}


def move(mode, session_id, kind, sender="lead", header=None, **fields):
    payload_type, defaults = MOVES[mode].get(kind) or PAYLOADS[kind]
    usual = {"mode": mode, "message_type": kind, "payload": payload_type(**defaults | fields).SerializeToString()}
    return envelope(session_id, "Commitment", sender, usual | (header or {}))
