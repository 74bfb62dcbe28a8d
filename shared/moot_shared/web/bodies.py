"""Request bodies: bounded, decoded once into a contract, and described in OpenAPI."""

import codecs
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar

import msgspec
import msgspec.inspect
from litestar import Request
from litestar.openapi.spec import OpenAPIMediaType, Operation, RequestBody

from moot_shared.errors import Code, MootError, closest

MAX_BODY_BYTES = 1024 * 1024
MAX_DEPTH = 64
MAX_UNKNOWN_FIELDS = 100

T = TypeVar("T")
Unknown = Literal["ignore", "near-miss", "refuse"]


async def read_json(request: Request[Any, Any, Any], kind: type[T], *, unknown: Unknown = "ignore") -> T:
    """The body as a `kind`. No body at all counts as `{}`.

    `unknown` says which fields that `kind` lacks are refused: none, those that look like a slip for one it has, or all.
    """
    content = await _read(request)
    value = {}
    if content:
        _check_media(dict(request.scope["headers"]))
        value = _parse(content)
    if unknown != "ignore":
        _check_fields(value, kind, unknown, "")
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise MootError(Code.BAD_REQUEST, f"the request body is not valid: {error!s:.400}") from error


def documented_body(kind: type) -> type[Operation]:
    """An `operation_class` that shows `kind` as the body of a handler that calls `read_json`."""

    @dataclass
    class OperationWithBody(Operation):
        def __post_init__(self) -> None:
            (root,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")
            schema = _inline(root, definitions)
            content = {"application/json": OpenAPIMediaType(schema=schema)}
            self.request_body = RequestBody(content, required=bool(schema.get("required")))

    return OperationWithBody


def _inline(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inline(definitions[node["$ref"]], definitions)
    return {key: _inline(value, definitions) for key, value in node.items()}


async def _read(request: Request[Any, Any, Any]) -> bytes:
    chunks, size = [], 0
    while True:
        message = await request.receive()
        if message["type"] != "http.request":
            raise MootError(Code.BAD_REQUEST, "the connection closed before the request body ended")
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > MAX_BODY_BYTES:
            raise MootError(Code.PAYLOAD_TOO_LARGE, f"the request body is over the limit of {MAX_BODY_BYTES} bytes")
        if not message.get("more_body"):
            return b"".join(chunks)


def _check_media(headers: dict[bytes, bytes]) -> None:
    content_type = headers.get(b"content-type", b"")
    if not _is_utf8_json(content_type):
        sent = content_type[:100].decode("latin-1") or "none"
        message = f"send JSON in UTF-8 with the header 'content-type: application/json' (this request's is {sent})"
        raise MootError(Code.UNSUPPORTED_MEDIA_TYPE, message)
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise MootError(Code.UNSUPPORTED_MEDIA_TYPE, "send the request body uncompressed")


@lru_cache(maxsize=16)
def _is_utf8_json(content_type: bytes) -> bool:
    media, *parameters = content_type.lower().translate(None, b' \t"').split(b";")
    charsets = {parameter[8:] for parameter in parameters if parameter.startswith(b"charset=")}
    return media == b"application/json" and charsets <= {b"utf-8", b"utf8", b"us-ascii"}


def _parse(content: bytes) -> Any:
    try:
        value = msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8))
        # Each level takes a bracket, so most bodies need no walk.
        too_deep = content.count(b"{") + content.count(b"[") > MAX_DEPTH and _is_too_deep(value)
    except RecursionError:
        too_deep = True
    except UnicodeDecodeError as error:
        raise MootError(Code.BAD_REQUEST, "the request body is not UTF-8: encode it as UTF-8") from error
    except msgspec.DecodeError as error:
        raise MootError(Code.BAD_REQUEST, f"the request body is not valid JSON: {error}") from error
    if too_deep:
        raise MootError(Code.BAD_REQUEST, f"the request body is nested more than {MAX_DEPTH} levels deep")
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, (dict, list))]
    return bool(level)


def _check_fields(value: object, kind: type, unknown: Unknown, prefix: str) -> None:
    fields = _fields(kind)
    if not fields or not isinstance(value, dict):
        return
    if len(value) > len(fields) + MAX_UNKNOWN_FIELDS:
        raise MootError(Code.BAD_REQUEST, f"the request body has more than {MAX_UNKNOWN_FIELDS} unknown fields")
    for name, child in value.items():
        if name in fields:
            if nested := fields[name]:
                _check_fields(child, nested, unknown, f"{prefix}{name}.")
            continue
        by_lower_case = {known.lower(): known for known in fields}
        if match := closest(name.lower(), by_lower_case):
            advice = f"did you mean '{by_lower_case[match]}'?"
        elif unknown == "refuse":
            advice = f"the fields are {', '.join(fields)}"
        else:
            continue
        raise MootError(Code.BAD_REQUEST, f"unknown field '{prefix}{name[:100]}'; {advice}")


@cache
def _fields(kind: type) -> dict[str, type | None]:
    """A struct's names on the wire, each with the struct that it holds, if it holds one."""
    info = msgspec.inspect.type_info(kind)
    if not isinstance(info, msgspec.inspect.StructType):
        return {}
    return {field.encode_name: _struct_in(field.type) for field in info.fields}


def _struct_in(info: msgspec.inspect.Type) -> type | None:
    options = info.types if isinstance(info, msgspec.inspect.UnionType) else (info,)
    return next((option.cls for option in options if isinstance(option, msgspec.inspect.StructType)), None)
