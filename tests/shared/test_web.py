import asyncio
import json
import logging
import threading
from contextlib import asynccontextmanager

import pytest
from litestar import Request, get, post
from litestar.params import FromPath, FromQuery
from litestar.response import ServerSentEvent

from moot_shared.client import ServiceClient
from moot_shared.contracts.run import CancelRequest, RunRequest
from moot_shared.correlation import correlation_id
from moot_shared.errors import Code, MootError
from moot_shared.settings import Settings
from moot_shared.web import create_service, documented_body, read_json
from tests.shared.serving import serving
from tests.support.waiting import until

JSON = {"content-type": "application/json"}
first_event_read = threading.Event()


@post("/echo/{unknown:str}", operation_class=documented_body(RunRequest), summary="Echo <b>")
async def echo(request: Request, unknown: FromPath[str]) -> RunRequest:
    return await read_json(request, RunRequest, unknown=unknown)


@post("/cancel")
async def cancel(request: Request) -> CancelRequest:
    return await read_json(request, CancelRequest)


@post("/nothing", status_code=204)
async def nothing() -> None:
    return None


@get(["/id", "/open/id", "/opening"])
async def current_id(count: FromQuery[int] = 0) -> dict:
    return {"id": correlation_id.get()}


@get("/crash")
async def crash() -> None:
    raise KeyError("a secret")


@get("/full")
async def full() -> None:
    raise MootError(Code.QUEUE_FULL, "full", {"retryAfterSeconds": 1.5})


@get("/events")
async def events() -> ServerSentEvent:
    async def two_events():
        yield "first"
        yield "second" if await asyncio.to_thread(first_event_read.wait, 10) else "buffered"

    return ServerSentEvent(two_events())


def service(name="sample", ready=None, lifespan=(), **settings):
    routes = [echo, cancel, nothing, current_id, crash, full, events]
    app = create_service(name, Settings(**settings), routes, ready=ready, lifespan=lifespan, open_prefixes=["/open"])
    return serving(app)


@pytest.fixture(scope="module")
def keyless():
    with service() as client:
        yield client


@pytest.fixture(scope="module")
def keyed():
    with service("keyed", auth_api_keys=("one", "two"), cors_origin=("https://console.example/",)) as client:
        yield client


def refusal(response):
    body = response.json()
    assert body["statusCode"] == response.status_code
    assert response.headers["x-correlation-id"]
    return response.status_code, body["errorCode"], body["message"]


def nested(depth):
    """A body with `depth` levels in all."""
    return '{"scenarioRef":"x","inputs":{"a":' + "[" * (depth - 2) + "]" * (depth - 2) + "}}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"scenarioRef":', "not valid JSON"),
        ("", "missing required field `scenarioRef`"),
        ("[]", "Expected `object`, got `array`"),
        ('{"scenarioRef":5}', "$.scenarioRef"),
        ('{"scenarioRef":"x","inputs":[]}', "$.inputs"),
        ('{"scenarioRef":"x","mode":"turbo"}', "$.mode"),
        ('{"scenarioRef":"x","requester":{"actorType":"king"}}', "$.requester.actorType"),
        ('{"scenarioRef":"x","inputs":{"a":NaN}}', "not valid JSON"),
        ('{"scenarioRef":"x","inputs":{"a":1e400}}', "out of range"),
        ('{"scenarioRef":"\\ud800 alone"}', "not valid JSON"),
        ('{"scenarioRef":"Zoë"}'.encode("latin-1"), "UTF-8"),
        pytest.param(nested(65), "nested more than 64", id="just too deep"),
        pytest.param(nested(5000), "nested more than 64", id="deeper than the stack"),
        pytest.param(json.dumps({f"k{n}": 0 for n in range(500)}), "100 unknown fields", id="many unknown fields"),
    ],
)
def test_a_bad_body_is_a_400_that_names_the_cause(keyless, content, cause):
    status, code, message = refusal(keyless.post("/echo/near-miss", content=content, headers=JSON))
    assert (status, code) == (400, "BAD_REQUEST")
    assert cause in message


@pytest.mark.parametrize(
    "content",
    [nested(64), b'\xef\xbb\xbf{"scenarioRef":"x"}', json.dumps({"scenarioRef": "x", "inputs": {"a": [[]] * 500}})],
    ids=["at the depth limit", "with a byte order mark", "wide but shallow"],
)
def test_unusual_bodies_are_read(keyless, content):
    headers = {"content-type": 'Application/JSON; charset="UTF-8"'}
    assert keyless.post("/echo/refuse", content=content, headers=headers).json()["scenarioRef"] == "x"


def test_the_size_limit_holds_with_and_without_a_declared_length(keyless):
    def body(size):
        return json.dumps({"scenarioRef": "x" * size}).encode()

    assert keyless.post("/echo/ignore", content=body(900_000), headers=JSON).status_code == 201
    for content in (body(1_100_000), iter([body(1_100_000)])):
        assert refusal(keyless.post("/echo/ignore", content=content, headers=JSON))[:2] == (413, "PAYLOAD_TOO_LARGE")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"content-type": "text/plain"},
        {"content-type": "application/x-www-form-urlencoded"},
        {"content-type": "application/json; charset=iso-8859-1"},
        JSON | {"content-encoding": "gzip"},
    ],
)
def test_other_media_are_a_415(keyless, headers):
    response = keyless.post("/echo/ignore", content='{"scenarioRef":"x"}', headers=headers)
    assert refusal(response)[:2] == (415, "UNSUPPORTED_MEDIA_TYPE")


def test_no_body_will_do_where_every_field_is_optional(keyless):
    assert keyless.post("/cancel").json() == {}


@pytest.mark.parametrize(
    ("unknown", "extra", "complaint"),
    [
        ("ignore", {"bootstrap_agents": False}, None),
        ("near-miss", {"submitToControlPlane": False}, None),
        ("near-miss", {"inputs": {"scenario_ref": 1}}, None),
        ("near-miss", {"bootstrap_agents": False}, "'bootstrap_agents'; did you mean 'bootstrapAgents'?"),
        ("near-miss", {"TEMPLATE": "a"}, "did you mean 'templateId'?"),
        ("near-miss", {"requester": {"actor_id": "a"}}, "'requester.actor_id'; did you mean 'actorId'?"),
        ("refuse", {"submitToControlPlane": False}, "the fields are scenarioRef, templateId"),
    ],
)
def test_unknown_fields(keyless, unknown, extra, complaint):
    response = keyless.post(f"/echo/{unknown}", json={"scenarioRef": "x", **extra})
    assert complaint in refusal(response)[2] if complaint else response.status_code == 201


def test_routing_errors_have_the_one_body(keyless):
    assert refusal(keyless.get("/nowhere"))[:2] == (404, "NOT_FOUND")
    assert refusal(keyless.get("/cancel"))[:2] == (405, "METHOD_NOT_ALLOWED")
    assert refusal(keyless.get("/id?count=many")) == (400, "BAD_REQUEST", "count: Expected `int`, got `str`")


def test_a_crash_is_logged_and_not_disclosed(keyless, caplog):
    status, code, message = refusal(keyless.get("/crash", headers={"x-correlation-id": "abc-1"}))
    assert (status, code) == (500, "INTERNAL_ERROR")
    assert "abc-1" in message and "a secret" not in message
    assert "a secret" in caplog.text


def test_retry_after_is_in_whole_seconds(keyless):
    response = keyless.get("/full")
    assert (response.status_code, response.headers["retry-after"]) == (429, "2")


@pytest.mark.parametrize(("given", "kept"), [("run-7", True), ("two words", False), ("x" * 200, False), ("", False)])
def test_a_plain_correlation_id_is_kept_and_any_other_replaced(keyless, given, kept):
    response = keyless.get("/id", headers={"x-correlation-id": given})
    assert response.json()["id"] == response.headers["x-correlation-id"]
    assert (response.json()["id"] == given) is kept


def test_each_request_is_logged_without_its_query(keyless, caplog):
    caplog.set_level(logging.INFO, "moot.http")
    keyless.get("/id?token=hush")
    assert until(lambda: [line for line in caplog.messages if line.startswith("sample GET /id 200 ")])
    assert "hush" not in caplog.text


def test_keys_guard_all_but_probes_and_open_prefixes(keyed):
    for path in ("/id", "/opening", "/metrics", "/docs", "/nowhere"):
        assert refusal(keyed.get(path))[:2] == (401, "UNAUTHORIZED")
    for wrong in ("on", "one,two", "ö".encode()):
        assert keyed.get("/id", headers={"x-api-key": wrong}).status_code == 401
    for path in ("/healthz", "/readyz", "/open/id"):
        assert keyed.get(path).status_code == 200
    assert keyed.get("/id", headers={"x-api-key": "two", "host": "moot.example"}).status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:3000", 200),
        ("LOCALHOST", 200),
        ("[::1]:3000", 200),
        ("moot.example", 403),
        ("127.0.0.1.moot.example:3000", 403),
        ("[", 403),
    ],
)
def test_without_keys_only_loopback_names_are_answered(keyless, host, status):
    assert keyless.get("/id", headers={"host": host}).status_code == status


def test_without_keys_a_foreign_page_cannot_post_unasked(keyless):
    foreign = {"origin": "https://page.example"}
    assert refusal(keyless.post("/cancel", headers=foreign))[:2] == (403, "FORBIDDEN")
    preflight = keyless.options("/cancel", headers=foreign | {"access-control-request-method": "POST"})
    assert "access-control-allow-origin" not in preflight.headers
    assert keyless.post("/cancel", headers={"origin": "http://localhost:3000"}).status_code == 201
    assert keyless.post("/cancel", json={}, headers=foreign).status_code == 201


def test_a_listed_origin_gets_a_preflight_and_can_read_a_refusal(keyed):
    listed = {"origin": "https://console.example"}
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "x-api-key"}
    preflight = keyed.options("/cancel", headers=listed | asking)
    assert (preflight.status_code, preflight.headers["access-control-allow-headers"]) == (204, "x-api-key")
    for response in (preflight, keyed.get("/id", headers=listed)):
        assert response.headers["access-control-allow-origin"] == "https://console.example"
    assert "access-control-allow-origin" not in keyed.get("/id", headers={"origin": "https://other.example"}).headers


def test_any_origin_is_a_literal_star_without_credentials():
    with service(cors_origin=("*",)) as client:
        headers = client.get("/id", headers={"origin": "https://page.example", "cookie": "a=b"}).headers
    assert headers["access-control-allow-origin"] == "*"
    assert "access-control-allow-credentials" not in headers


def test_readiness_and_lifespan():
    steps = []

    @asynccontextmanager
    async def lifespan():
        steps.append("up")
        yield
        steps.append("down")

    async def ready():
        raise MootError(Code.SERVICE_UNAVAILABLE, "no catalog")

    with service(ready=ready, lifespan=[lifespan]) as client:
        assert client.get("/healthz").json() == {"ok": True, "service": "sample"}
        assert refusal(client.get("/readyz")) == (503, "SERVICE_UNAVAILABLE", "no catalog")
        assert steps == ["up"]
    assert steps == ["up", "down"]


def test_events_are_not_buffered(keyless):
    with keyless.stream("GET", "/events") as response:
        data = (line for line in response.iter_lines() if line.startswith("data:"))
        assert next(data) == "data: first"
        first_event_read.set()
        assert next(data) == "data: second"


def test_metrics_count_routes_not_paths_for_every_service_in_the_process(keyless, keyed):
    keyless.post("/echo/ignore", json={"scenarioRef": "x"})
    keyless.get("/no-such-path")
    keyed.get("/healthz")
    until(lambda: 'route="/healthz",service="keyed",status="200"' in keyless.get("/metrics").text)
    text = keyless.get("/metrics").text
    assert 'route="/echo/{unknown}",service="sample",status="201"' in text
    assert "no-such-path" not in text


def test_the_docs_show_request_bodies_and_load_nothing(keyless):
    operation = keyless.get("/docs/openapi.json").json()["paths"]["/echo/{unknown}"]["post"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    assert schema["required"] == ["scenarioRef"]
    assert "actorType" in json.dumps(schema["properties"]["requester"])
    page = keyless.get("/docs").text
    assert "POST /echo/{unknown}" in page and "Echo &lt;b&gt;" in page
    assert "<script" not in page and "//" not in page


@pytest.mark.anyio
async def test_the_client_carries_the_key_the_correlation_id_and_errors(keyed):
    client = ServiceClient("sample", str(keyed.base_url), "one")
    token = correlation_id.set("trace-1")
    assert await client.get("/id", dict) == {"id": "trace-1"}
    correlation_id.reset(token)
    assert await client.post("/nothing", None, type(None)) is None
    with pytest.raises(MootError) as raised:
        await client.get("/full", dict)
    assert (raised.value.code, raised.value.metadata) == (Code.QUEUE_FULL, {"retryAfterSeconds": 1.5})
    await client.aclose()


def test_an_origin_pattern_matches_whole_origins_only():
    with service(cors_origin=("https://*.example.com",)) as client:
        for origin, allowed in (("https://a.example.com", True), ("https://a.example.com.other.test", False)):
            assert ("access-control-allow-origin" in client.get("/id", headers={"origin": origin}).headers) == allowed
