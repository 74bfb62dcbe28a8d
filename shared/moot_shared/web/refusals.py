"""Every failure, answered with the one error body."""

import logging
import math
from typing import Any

import msgspec
from litestar import Request, Response
from litestar.exceptions import HTTPException

from moot_shared.correlation import correlation_id
from moot_shared.errors import Code, MootError

log = logging.getLogger("moot.http")

_CODES = {
    code.status: code
    for code in (
        Code.UNAUTHORIZED,
        Code.FORBIDDEN,
        Code.NOT_FOUND,
        Code.METHOD_NOT_ALLOWED,
        Code.PAYLOAD_TOO_LARGE,
        Code.UNSUPPORTED_MEDIA_TYPE,
    )
}


def answer_exception(request: Request[Any, Any, Any], exception: Exception) -> Response[bytes]:
    headers = {}
    if isinstance(exception, MootError):
        error = exception
        if (seconds := (error.metadata or {}).get("retryAfterSeconds")) is not None:
            headers["retry-after"] = str(math.ceil(seconds))
    elif isinstance(exception, HTTPException) and exception.status_code < 500:
        error = _explain(request, exception)
        headers.update(exception.headers or {})
    else:
        log.error("%s %s crashed", request.method, request.scope["path"], exc_info=exception)
        message = f"internal error; the service's log has the cause under correlation id {correlation_id.get()}"
        error = MootError(Code.INTERNAL_ERROR, message)
    content = msgspec.json.encode(error.body)
    return Response(content, status_code=error.code.status, headers=headers, media_type="application/json")


def _explain(request: Request[Any, Any, Any], exception: HTTPException) -> MootError:
    code = _CODES.get(exception.status_code, Code.BAD_REQUEST)
    if code in (Code.NOT_FOUND, Code.METHOD_NOT_ALLOWED):
        return MootError(code, f"cannot {request.method} {request.scope['path'][:200]}; /docs lists the routes")
    if isinstance(exception.extra, list):
        return MootError(code, "; ".join(f"{fault.get('key')}: {fault.get('message')}" for fault in exception.extra))
    return MootError(code, exception.detail)
