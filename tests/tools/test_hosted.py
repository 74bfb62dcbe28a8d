import pytest

from tests.model.panel import PACKS, REVIEW
from tests.support.stack import RUNTIMES, stack


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_command_agents_chair_and_vote_with_the_tools_of_their_bootstrap_file(tmp_path, runtime):
    with stack(tmp_path, runtime, PACKS_DIR=PACKS) as api:
        outcome = api.outcome(REVIEW, "actors")
    assert (outcome["action"], outcome["positive"]) == ("ship", True)
    assert sorted(vote["participantId"] for vote in outcome["votes"]) == ["ann", "bob", "cy"]
