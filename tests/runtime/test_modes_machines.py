"""Properties of every mode's state machine, whatever it is sent."""

import copy
import random
from contextlib import suppress
from functools import reduce

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moot_embedded.runtime.modes import MODES
from moot_embedded.runtime.modes.contract import Terms
from moot_embedded.runtime.refusals import Refusal
from tests.runtime.client import PANEL
from tests.runtime.moves import MOVES, move
from tests.runtime.test_differential import random_messages


@pytest.mark.parametrize("name", MODES)
@settings(max_examples=30, derandomize=True, deadline=None)
@given(seed=st.integers(), noise=st.binary(max_size=40))
def test_a_step_changes_nothing_never_crashes_and_replays_from_what_was_accepted(name, seed, noise):
    mode, rng = MODES[name], random.Random(seed)
    terms = Terms("lead", PANEL, "1.0.0", "c1", "policy", 3, msgspec.convert({}, mode.rules))
    state, accepted = mode.initial, []
    for planned in random_messages(rng, name, "s", PANEL):
        garbled = move(name, "s", rng.choice([*MOVES[name], "Commitment"]), planned.sender, {"payload": noise})
        for message in (garbled, planned):
            given_state, before = state, copy.deepcopy(state)
            with suppress(Refusal):
                state = mode.step(state, terms, message)
                accepted.append(message)
            assert given_state == before
    assert {message.sender for message in accepted} <= set(PANEL)
    assert reduce(lambda so_far, message: mode.step(so_far, terms, message), accepted, mode.initial) == state
