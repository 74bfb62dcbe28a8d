"""`moot compile`: a launch, as the compiler's route returns it."""

from moot_cli import inputs, process
from moot_cli.api import Api
from moot_cli.terminal import show_json
from moot_shared.contracts.launch import CompileRequest


async def show(api: Api, scenario: str, template: str | None, given: inputs.Given, session_id: str | None) -> int:
    ref = await api.resolve(scenario)
    values = inputs.typed(given, (await api.launch_schema(ref, template)).form_schema) if any(given) else {}
    request = CompileRequest(str(ref), template, inputs=values)
    show_json(await api.compile(request, session_id))
    return process.FINE
