"""`moot compile`: a launch, as the compiler's route returns it."""

import msgspec

from moot_cli import inputs, process
from moot_cli.api import Api
from moot_cli.terminal import show_json
from moot_shared.contracts.launch import CompileRequest


async def show(api: Api, scenario: str, template: str | None, given: inputs.Given, session_id: str | None) -> int:
    ref = await api.resolve(scenario)
    values = inputs.typed(given, (await api.launch_schema(ref, template)).form_schema) if any(given) else {}
    request = CompileRequest(str(ref), template, inputs=values)
    query = None if session_id is None else {"sessionId": session_id}
    async with api._client.stream("POST", "/launch/compile", body=request, params=query) as response:
        show_json(msgspec.json.decode(await response.aread()))  # untyped, so that nothing is added or dropped
    return process.FINE
