"""What the runbook tells people to search for must be what the code says."""

import re

import pytest

from tests.docs.pages import page
from tests.support.parts import REPOSITORY

SOURCE = "\n".join(
    path.read_text() for folder in ("cli", "kit", "services", "shared") for path in (REPOSITORY / folder).rglob("*.py")
)
# Put together from parts, or said by Redis.
ASSEMBLED = {"the model answered 429", "appendonly no"}


def test_the_runbooks_log_lines_and_errors_are_in_the_code():
    quoted = re.findall(r"`([^`\n]+)`", page("docs/runbook.md"))
    phrases = {text for text in quoted if re.fullmatch(r"[a-z][\w',: ]* [\w',: ]+", text)} - ASSEMBLED
    phrases = {text for text in phrases if not text.startswith(("moot ", "run ID "))}
    assert len(phrases) > 15
    assert [text for text in phrases if not re.search(re.sub(r"\b(ID|N)\b", r"\\S+", text), SOURCE)] == []


@pytest.mark.parametrize("name", ["docs/runbook.md", "docs/observability.md"])
def test_the_metrics_and_settings_that_a_page_names_exist(name):
    metrics = re.findall(r"[`(](moot_\w+?)(?:_total)?\b", page(name))
    settings = re.findall(r"\bMOOT_[A-Z_]+", page(name))
    assert metrics
    assert [each for each in metrics if f'"{each}"' not in SOURCE] == []
    assert [each for each in settings if f"    {each.lower()}: " not in SOURCE] == []
