from datetime import UTC, datetime

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from moot_hosting import lifecycle
from moot_shared.contracts.run import Outcome, Run
from moot_shared.errors import Code, MootError

NOW = datetime(2030, 1, 1, tzinfo=UTC)
QUEUED = Run(**{field.name: None for field in msgspec.structs.fields(Run) if field.required} | {"created_at": NOW})
ENDINGS = [Outcome("approve", True, "", []), lifecycle.cancelled("enough"), MootError(Code.AGENT_FAILED, "crashed")]


@given(st.lists(st.sampled_from(["queued", "starting", "running", "suspended", "completed", *ENDINGS])))
def test_whatever_is_tried_a_run_ends_at_most_once_with_an_outcome_or_an_error(moves):
    run, events = QUEUED, []
    for move in moves:
        try:
            run, event = (lifecycle.advance if isinstance(move, str) else lifecycle.finish)(run, move, NOW)
        except ValueError:
            continue
        events.append(event)
    assert [event for event in events if event.run] == (events[-1:] if run.ended else [])
    assert (run.outcome is not None) == (run.status == "completed")
    assert (run.error is not None) == (run.status in ("failed", "cancelled"))
    assert [event.type for event in events].count("run.starting") <= 1
