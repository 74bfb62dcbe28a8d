"""Tokens from the MACP auth-service."""

import asyncio

import httpx
import msgspec

from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError


class _Minted(msgspec.Struct):
    token: str
    expires_in_seconds: float


class AuthService:
    def __init__(self, url: str, api_key: str | None, timeout_ms: int) -> None:
        headers = {"authorization": f"Bearer {api_key}"} if api_key else {}
        self._http = httpx.AsyncClient(base_url=url, headers=headers, timeout=None)
        self._seconds = timeout_ms / 1000

    async def mint(self, sender: str, scopes: JsonObject, seconds: int) -> str:
        request = {"sender": sender, "scopes": scopes, "ttl_seconds": seconds}
        try:
            async with asyncio.timeout(self._seconds):
                response = await self._http.post("/tokens", json=request)
            minted = msgspec.json.decode(response.raise_for_status().content, type=_Minted)
        except TimeoutError as error:
            raise _failure(sender, f"did not answer within {self._seconds:g} s") from error
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            hint = "; check MACP_AUTH_SERVICE_API_KEY" if status in (401, 403) else ""
            raise _failure(sender, f"answered {status}{hint}") from error
        except httpx.HTTPError as error:
            raise _failure(sender, f"cannot be reached ({error}); check MACP_AUTH_SERVICE_URL") from error
        except msgspec.DecodeError as error:
            raise _failure(sender, f"did not answer with a token ({error}); check MACP_AUTH_SERVICE_URL") from error
        if minted.expires_in_seconds < seconds:
            raise _failure(
                sender,
                f"grants {minted.expires_in_seconds:g} s, but the run may last {seconds} s and agents cannot refresh "
                "a token; raise its MACP_AUTH_MAX_TTL_SECONDS, or lower the scenario's ttlMs",
            )
        return minted.token

    def jwks(self) -> JsonObject:
        """The runtime takes the auth-service's keys from the auth-service."""
        return {"keys": []}

    async def aclose(self) -> None:
        await self._http.aclose()


def _failure(sender: str, cause: str) -> MootError:
    return MootError(Code.AUTH_MINT_FAILED, f"no token for {sender}: the auth-service {cause}")
