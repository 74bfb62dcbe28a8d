"""Changes single values in a YAML file, and keeps every other byte: comments, layout, line ends and encoding."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from moot_cli.scaffold.names import scalar

KeyPath = tuple[str, ...]

_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


def rewrite(content: bytes, values: dict[KeyPath, str], include: Callable[[KeyPath, str], str]) -> bytes:
    """Sets those of the values that the file has. `include` gives the new path for each `!include`."""
    encoding = json.detect_encoding(content)
    text = content.decode(encoding)
    starts = [0, *(match.end() for match in _LINE_END.finditer(text)), len(text)]
    pieces, done = [], 0
    displaced: dict[str, str] = {}  # what the anchors of changed values stood for, which their aliases must keep
    for path, event in _leaves(text):
        is_alias = isinstance(event, yaml.AliasEvent)
        if not is_alias:
            displaced.pop(event.anchor, None)
        start, end = (starts[mark.line] + mark.column for mark in (event.start_mark, event.end_mark))
        old = text[start:end].rstrip()
        if path in values and old and (is_alias or event.value != values[path]):
            new = scalar(values[path])
            if not is_alias and event.anchor:
                displaced[event.anchor] = old.replace(f"&{event.anchor}", "", 1).strip()
        elif is_alias and event.anchor in displaced:
            new = displaced[event.anchor]
        elif not is_alias and event.tag == "!include" and (moved := include(path, event.value)) != event.value:
            new = (f"&{event.anchor} " if event.anchor else "") + f"!include {scalar(moved)}"
        else:
            continue
        pieces += [text[done:start], new]
        done = start + len(old)
    return "".join([*pieces, text[done:]]).encode(encoding) if pieces else content


def _leaves(text: str) -> Iterator[tuple[KeyPath, Any]]:
    """Each scalar and alias that is no key, with the keys that lead to it. A merge adds no key."""
    events = yaml.parse(text, yaml.CBaseLoader)

    def below(event: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
        if isinstance(event, yaml.MappingStartEvent):
            while not isinstance(key := next(events), yaml.MappingEndEvent):
                list(below(key, path))
                name = getattr(key, "value", "?")
                yield from below(next(events), path if name == "<<" else (*path, name))
        elif isinstance(event, yaml.SequenceStartEvent):
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                yield from below(item, (*path, "-"))
        elif isinstance(event, yaml.ScalarEvent | yaml.AliasEvent):
            yield path, event

    for event in events:
        yield from below(event, ())
