"""YAML 1.2 and JSON text, read into nodes.

PyYAML's own constructor follows YAML 1.1, forgets positions and recurses without a limit, so only its parser is used.
"""

import json
import math
import re
from collections.abc import Callable
from typing import Any

import yaml

from moot_catalog.limits import MAX_DEPTH, MAX_EXPANDED_BYTES, VALUE_OVERHEAD_BYTES
from moot_catalog.nodes import BROKEN, Node, Report, quoted

_WORDS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)
_STANDARD = "tag:yaml.org,2002:"
_SCALAR_TAGS = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
# What people type or paste by mistake, as patterns for the text of the faulty line and the one before it.
_PASTED = {"(?m)^```": "remove the Markdown fence", "\xa0": "replace the no-break spaces with ordinary ones"}
_YAML_SLIPS = {**_PASTED, r"(?m)^ *\t": "indent with spaces, not tabs"}
_JSON_SLIPS = {**_PASTED, r"(?m)(^|\s)(//|/\*|#)": "JSON has no comments", r",\s*[]}]": "remove the trailing comma"}
_TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"


class _Abandoned(Exception):
    """The rest of the file cannot be read. The reason is already reported."""


def parse(content: bytes, path: str, report: Report, include: Callable[[Node], Node]) -> Node:
    builder = _Builder(path, report)
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(errors="replace")
        report.error(builder.at_end_of(before), "the file is not UTF-8 text; save it as UTF-8")
        return Node(BROKEN, path)
    try:
        if path.lower().endswith(".json"):
            _read_json(text, builder)
        else:
            _read_yaml(text, builder, include)
    except _Abandoned:
        return Node(BROKEN, path)
    return builder.root


class _Builder:
    def __init__(self, path: str, report: Report) -> None:
        self.path = path
        self.report = report
        self.root = Node(None, path)
        self._open: list[tuple[Node, list[Node]]] = []
        self._size = 0

    def at_end_of(self, text: str) -> Node:
        return Node(BROKEN, self.path, text.count("\n") + 1, len(text) - text.rfind("\n"))

    def abandon(self, at: Node, message: str) -> _Abandoned:
        self.report.error(at, message)
        return _Abandoned()

    def refuse(self, node: Node, message: str) -> None:
        self.report.error(node, message)
        node.value = BROKEN

    def add(self, node: Node, at: Node) -> None:
        """`at` is the alias or include that brought the node here, or the node itself."""
        self._size += node.size
        if self._size > MAX_EXPANDED_BYTES:
            limit = f"the limit of {MAX_EXPANDED_BYTES:,} bytes"
            raise self.abandon(at, f"with its aliases and includes written out, the file is larger than {limit}")
        if node.height and node.height + len(self._open) > MAX_DEPTH:
            raise self.abandon(at, _TOO_DEEP)
        if self._open:
            self._open[-1][1].append(node)
        else:
            self.root = node

    def scalar(self, text: str, line: int, column: int, typed: bool) -> Node:
        node = Node(text, self.path, line, column, text, None, len(text) + VALUE_OVERHEAD_BYTES)
        if typed and text in _WORDS:
            node.value = _WORDS[text]
        elif typed and text[0] in "0123456789+-." and (number := _NUMBER.fullmatch(text)):
            node.value = _number(text, number.lastgroup)
            if node.value is BROKEN:
                self.report.error(node, f"{quoted(text)} is not a number that JSON can hold; quote it to make it text")
        return node

    def open(self, is_mapping: bool, line: int, column: int) -> Node:
        node = Node({} if is_mapping else [], self.path, line, column)
        self._open.append((node, []))
        if len(self._open) > MAX_DEPTH:
            raise self.abandon(node, _TOO_DEEP)
        return node

    def close(self) -> None:
        node, children = self._open.pop()
        inner = sum([child.size for child in children])
        node.size = inner + VALUE_OVERHEAD_BYTES
        node.height = 1 + max([child.height for child in children], default=0)
        if isinstance(node.value, list):
            node.value = children
        elif node.value is not BROKEN:
            self._fill(node, children)
        self._size -= inner
        self.add(node, node)

    def _fill(self, node: Node, children: list[Node]) -> None:
        values: dict[str, Node] = {}
        keys: dict[str, Node] = {}
        merged: list[Node] = []
        node.value, node.keys = values, keys
        for key, value in zip(children[::2], children[1::2], strict=True):
            if key.value is _MERGE:
                merged += value.value if isinstance(value.value, list) else [value]
            elif key.text is None:
                braces = 'quote the placeholder, as in "{{ inputs.name }}": unquoted braces start a mapping'
                self.refuse(node, braces if isinstance(key.value, dict) else "a key must be plain text")
            elif key.text in keys:
                self.report.error(key, f"duplicate key {quoted(key.text)}; it is also on line {keys[key.text].line}")
            else:
                values[key.text], keys[key.text] = value, key
        for source in merged:
            if source.keys is not None:
                for name, value in source.fields.items():
                    values.setdefault(name, value)
                    keys.setdefault(name, source.keys[name])
            elif source.value is BROKEN:
                node.value = BROKEN
            else:
                self.refuse(node, "only mappings can be merged with '<<'")


class _MergeKey(str):
    """An unquoted `<<`: as a key it merges, and anywhere else it is text."""


_MERGE = _MergeKey("<<")


def _number(text: str, form: str | None) -> object:
    if form == "float":
        return float(text) if math.isfinite(float(text)) else BROKEN
    if form is None or len(text) > 300:
        return BROKEN
    return int(text, 10 if form == "decimal" else 0)


def _likely_cause(text: str, at: Node, slips: dict[str, str]) -> str:
    nearby = "\n".join(text.split("\n")[max(at.line - 2, 0) : at.line])
    return next((f"; {advice}" for pattern, advice in slips.items() if re.search(pattern, nearby)), "")


def _read_yaml(text: str, builder: _Builder, include: Callable[[Node], Node]) -> None:
    try:
        _read_events(yaml.CBaseLoader(text).get_event, builder, include)
    except yaml.reader.ReaderError as error:
        at = builder.at_end_of(text.encode()[: error.position].decode(errors="replace"))
        raise builder.abandon(at, f"not valid YAML: {error.reason}; remove the character") from error
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        at = Node(BROKEN, builder.path, mark.line + 1, mark.column + 1) if mark else builder.root
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        advice = _likely_cause(text, at, _YAML_SLIPS)
        raise builder.abandon(at, f"not valid YAML: {error.problem}{context}{advice}") from error


def _read_events(next_event: Callable[[], Any], builder: _Builder, include: Callable[[Node], Node]) -> None:
    anchors: dict[str, Node] = {}
    documents: list[Node] = []
    while (event := next_event()) is not None:
        kind = type(event)
        line, column = event.start_mark.line + 1, event.start_mark.column + 1
        if kind is yaml.ScalarEvent:
            at = node = builder.scalar(event.value, line, column, typed=not (event.style or event.tag))
            if event.tag == "!include":
                node = include(at)
            elif event.tag:
                _apply_tag(event.tag, node, builder)
            elif event.value == "<<" and not event.style:
                node.value = _MERGE
            if event.anchor:
                anchors[event.anchor] = node
            builder.add(node, at)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            node = builder.open(kind is yaml.MappingStartEvent, line, column)
            if event.tag not in (None, "!", f"{_STANDARD}map", f"{_STANDARD}seq"):
                builder.refuse(node, _unsupported(event.tag))
            if event.anchor:
                anchors[event.anchor] = node
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            builder.close()
        elif kind is yaml.AliasEvent:
            at = Node(BROKEN, builder.path, line, column)
            node = anchors.get(event.anchor, at)
            if node is at:
                builder.report.error(at, f"no anchor &{event.anchor} comes before this alias")
            elif node.size == 0 and isinstance(node.value, list | dict):
                builder.report.error(at, f"the alias *{event.anchor} is inside the value that it names")
                node = at
            builder.add(node, at)
        elif kind is yaml.DocumentEndEvent and builder.root.text != "":
            documents.append(builder.root)
            if len(documents) > 1:
                raise builder.abandon(builder.root, "a second YAML document starts here; give it a file of its own")
    builder.root = documents[0] if documents else Node(None, builder.path)


def _apply_tag(tag: str, node: Node, builder: _Builder) -> None:
    name = tag.removeprefix(_STANDARD)
    if name in _SCALAR_TAGS:
        node.value = builder.scalar(node.string, node.line, node.column, typed=True).value
        if node.value is not BROKEN and type(node.value) not in _SCALAR_TAGS[name]:
            builder.refuse(node, f"{quoted(node.text or '')} is no !!{name}")
    elif name not in ("str", "!"):
        builder.refuse(node, _unsupported(tag))


def _unsupported(tag: str) -> str:
    return f"the tag {quoted(tag.replace(_STANDARD, '!!'))} cannot be used here: write a JSON value, or !include PATH"


def _read_json(text: str, builder: _Builder) -> None:
    if not text.strip():
        return
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        at = builder.at_end_of(text[: error.pos])
        raise builder.abandon(at, f"not valid JSON: {error.msg}{_likely_cause(text, at, _JSON_SLIPS)}") from error
    except RecursionError as error:
        raise builder.abandon(builder.root, _TOO_DEEP) from error
    # The text is valid, so its tokens give the same values, and with them positions and duplicate keys.
    line, line_start = 1, 0
    for match in _JSON_TOKEN.finditer(text):
        token, column = match.group(), match.start() - line_start + 1
        if token == "\n":
            line, line_start = line + 1, match.end()
        elif token in ("{", "["):
            builder.open(token == "{", line, column)
        elif token in ("}", "]"):
            builder.close()
        else:
            is_string = token[0] == '"'
            node = builder.scalar(json.loads(token) if is_string else token, line, column, typed=not is_string)
            if is_string and re.search("[\ud800-\udfff]", node.value):
                raise builder.abandon(node, "this string holds half of a surrogate pair, which is no character")
            if not is_string and isinstance(node.value, str):
                builder.refuse(node, f"{token} is not a number that JSON can hold")
            builder.add(node, node)
