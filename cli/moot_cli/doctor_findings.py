"""What `moot doctor` finds, and how it is shown."""

from collections.abc import AsyncGenerator, Mapping
from typing import Literal

import msgspec
from rich.text import Text

from moot_cli import process
from moot_cli.terminal import Output, show_json, words
from moot_shared.redaction import Redactor

Status = Literal["ok", "skipped", "warning", "wrong", "failed"]  # `wrong` is a setting or a pack; `failed`, a service

_STYLES: dict[Status, str] = {"ok": "green", "skipped": "dim", "warning": "yellow", "wrong": "red", "failed": "red"}
_WIDTHS = (7, 17)


class Finding(msgspec.Struct, frozen=True):
    check: str
    status: Status
    detail: str
    advice: str | None = None


Findings = AsyncGenerator[Finding, None]


async def report(findings: Findings, env: Mapping[str, str], as_json: bool) -> int:
    """Shows each finding as it is made, and gives the exit code. People paste this output, so it has no secrets."""
    redact, out, found = Redactor(env), Output(), []
    async for finding in findings:
        found.append(shown := msgspec.structs.replace(finding, detail=redact(finding.detail)))
        if not as_json:
            rows = [(Text(shown.status, _STYLES[shown.status]), Text(shown.check), words(shown.detail))]
            out.rows(rows + ([(Text(), Text(), words(shown.advice, "bold"))] if shown.advice else []), _WIDTHS)
    if as_json:
        show_json(found)
    statuses = {finding.status for finding in found}
    return process.BAD_INPUT if "wrong" in statuses else process.FAILED if "failed" in statuses else process.FINE
