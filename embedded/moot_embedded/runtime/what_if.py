"""A session's accepted messages, run again under another policy. Nothing is changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec
from macp.v1 import policy_pb2 as pb
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.modes.contract import Mode, Terms
from moot_embedded.runtime.policies import Policy
from moot_embedded.runtime.refusals import Code, Refusal
from moot_embedded.runtime.session import Session, Status


def replay(session: Session, candidate: Policy) -> pb.WhatIfReplayResponse:
    history, mode = session.history_after(0), session.mode
    # policy_version stays the session's, since the recorded commitment names it.
    terms = replace(
        session.terms, schema_version=candidate.schema_version, rules=msgspec.convert(candidate.rules, mode.rules)
    )
    entries, denials = [], []
    for index, (envelope, outcome) in enumerate(zip(history, _rerun(mode, terms, history), strict=True)):
        place = {"history_index": index, "message_id": envelope.message_id}
        recorded = _applied(mode, envelope)
        entries.append(
            pb.WhatIfEntry(**place, message_type=envelope.message_type, recorded=recorded, candidate=outcome)
        )
        if outcome.error_code == Code.POLICY_DENIED:
            denials.append(pb.WhatIfDenial(**place, details=outcome.details))
    return pb.WhatIfReplayResponse(
        candidate_policy_id=candidate.policy_id,
        recorded_policy_id=session.terms.policy_version,
        recorded=_ending(session, entries[-1], entries[-1].recorded),
        candidate={} if entries[0].candidate.error_code else _ending(session, entries[-1], entries[-1].candidate),
        first_divergence=next((entry.history_index for entry in entries if entry.recorded != entry.candidate), None),
        denials=denials,
        entries=entries,
    )


def _rerun(mode: Mode[Any, Any], terms: Terms[Any], history: Sequence[Envelope]) -> Iterator[pb.WhatIfEntryOutcome]:
    start, *messages = history
    try:
        mode.check_start(terms, start)
    except Refusal as refusal:
        yield _refused(refusal)
        yield from (pb.WhatIfEntryOutcome(kind="KIND_NO_SESSION") for _ in messages)
        return
    yield _applied(mode, start)
    state = mode.initial
    for envelope in messages:
        try:
            state = mode.step(state, terms, envelope)
        except Refusal as refusal:
            yield _refused(refusal)
        else:
            yield _applied(mode, envelope)


def _applied(mode: Mode[Any, Any], envelope: Envelope) -> pb.WhatIfEntryOutcome:
    resolves = envelope.message_type in mode.descriptor.terminal_message_types
    return pb.WhatIfEntryOutcome(kind="KIND_APPLIED", state=Status.RESOLVED if resolves else Status.OPEN)


def _refused(refusal: Refusal) -> pb.WhatIfEntryOutcome:
    return pb.WhatIfEntryOutcome(kind="KIND_REFUSED", error_code=refusal.code, details=refusal.details)


def _ending(session: Session, last: pb.WhatIfEntry, outcome: pb.WhatIfEntryOutcome) -> pb.WhatIfOutcome:
    """Only the last message can resolve. Cancelling, suspending and expiry do not depend on the policy."""
    if outcome.state != Status.RESOLVED:
        return pb.WhatIfOutcome(state=Status.OPEN if session.status is Status.RESOLVED else session.status)
    return pb.WhatIfOutcome(
        state=Status.RESOLVED,
        resolution=session.resolution,
        resolved_by_history_index=last.history_index,
        resolved_by_message_id=last.message_id,
        resolved_by_message_type=last.message_type,
    )
