"""Writing for people: results to stdout, progress to stderr, and other people's text only ever as text."""

import io
import json
import os
import re
from collections.abc import Iterator, Sequence

import msgspec
from rich.console import Console
from rich.text import Text

from moot_shared.contracts.snapshot import Problem
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError

# Control characters, line separators, surrogates, and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NARROWEST_LAST_COLUMN = 24

_ADVICE = {
    Code.UNAUTHORIZED: "Set MOOT_API_KEY to one of the server's AUTH_API_KEYS.",
    Code.SCENARIO_NOT_FOUND: "`moot list` shows the scenarios.",
    Code.PACK_NOT_FOUND: "`moot list` shows the scenarios.",
    Code.TEMPLATE_NOT_FOUND: "`moot list` shows each scenario's templates.",
    Code.RUN_NOT_FOUND: "`moot runs` shows the runs.",
    Code.SERVICE_UNAVAILABLE: "Check that the server is up, and that --url or MOOT_URL names it.",
    Code.AUTH_MINT_FAILED: "Check MACP_AUTH_SERVICE_URL and MACP_AUTH_SERVICE_API_KEY.",
    Code.RUN_TIMED_OUT: "If the agents need longer, raise the scenario's ttlMs.",
    Code.HOST_LOST: "Nothing was decided. Run it again.",
    Code.INTERNAL_ERROR: "The server's log has the cause. Without a server, run this again with LOG_LEVEL=debug.",
}


class Output(Console):
    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)
        if isinstance(self.file, io.TextIOWrapper):
            self.file.reconfigure(errors="replace")

    def on_broken_pipe(self) -> None:
        """A reader that has left, as `head` does, is no reason to abandon a run halfway."""
        self.quiet = True
        # Or the interpreter's last flush would fail, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    def say(self, *parts: Text | str) -> None:
        self.print(Text.assemble(*parts), soft_wrap=True)

    def rows(self, rows: Sequence[Sequence[Text]], widths: Sequence[int] | None = None, indent: int = 0) -> None:
        """Aligned columns. On a terminal the last one wraps within itself; in a log, a row is one line."""
        if not rows:
            return
        widths = widths or [max(row[column].cell_len for row in rows) for column in range(len(rows[0]) - 1)]
        for *cells, last in rows:
            lead = Text(" " * indent)
            for cell, width in zip(cells, widths, strict=True):
                lead += cell + " " * (max(width - cell.cell_len, 0) + 2)
            room = self.width - lead.cell_len
            if self.is_terminal and room >= _NARROWEST_LAST_COLUMN:
                first, *others = last.wrap(self, room)
                lines = [lead + first, *(Text(" " * lead.cell_len) + other for other in others)]
            else:
                lines = [lead + last]
            for each in lines:
                each.rstrip()
                self.say(each)


def harmless(text: str) -> str:
    """Shows what a terminal would obey as its escape sequence. Keeps lines and tabs."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def words(value: object, style: str = "") -> Text:
    """Anyone's text on one line, so that it cannot pass for a line of ours."""
    return Text.assemble((" ".join(harmless(str(value)).split()), style))


def show_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value), indent=2), flush=True)


def show_cause(output: Output, label: Text, code: Code, message: str) -> None:
    first, *others = harmless(message).strip().split("\n")
    output.say(label, " ", first)
    for other in others:
        output.say("  ", other)
    if advice := _ADVICE.get(code):
        output.say("  ", advice)


def show_error(error: MootError) -> None:
    message = "\n".join([error.message, *_particulars(error.metadata or {})])
    show_cause(Output(stderr=True), Text("error:", "bold red"), error.code, message)


def _particulars(metadata: JsonObject) -> Iterator[str]:
    """Each fault in the inputs, and each problem in a pack but the first, which the message has named."""
    for fault in metadata.get("errors", []):
        params = fault.get("params", {})
        allowed = ", ".join(json.dumps(value, ensure_ascii=False) for value in params.get("allowedValues", []))
        which = allowed or params.get("additionalProperty")
        yield f"{fault['instancePath'][1:] or 'the inputs'} {fault['message']}" + (f": {which}" if which else "")
    yield from map(str, msgspec.convert(metadata.get("problems", [])[1:], list[Problem]))
