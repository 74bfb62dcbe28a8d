import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.cli.shell import PACKS, Shell
from tests.operations.apart import apart
from tests.operations.watching import watched
from tests.support.waiting import until

REF = "desk/review@1.0.0"
TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

AUTHOR = """
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from moot_agent import Assessment

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=60_000))
trace.set_tracer_provider(provider)


def assess(ctx):
    with trace.get_tracer("mine").start_as_current_span("look it up"):
        return Assessment("APPROVE", reason="found")
"""


class Span(NamedTuple):
    name: str
    service: str
    trace: str
    id: str
    parent: str
    attributes: dict


def texts(attributes):
    return {each.key: each.value.string_value for each in attributes}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/traces"
        for group in ExportTraceServiceRequest.FromString(
            self.rfile.read(int(self.headers["content-length"]))
        ).resource_spans:
            service = texts(group.resource.attributes)["service.name"]
            for span in (span for scope in group.scope_spans for span in scope.spans):
                ids = (each.hex() for each in (span.trace_id, span.span_id, span.parent_span_id))
                self.server.spans.append(Span(span.name, service, *ids, texts(span.attributes)))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.spans = []
        server.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def lineage(spans, name):
    """The names from the trace's first span down to the one with this name."""
    by_id = {span.id: span for span in spans}
    (span,) = (span for span in spans if span.name == name)
    line = [span]
    while line[0].parent in by_id:
        line.insert(0, by_id[line[0].parent])
    return [span.name for span in line]


def test_one_trace_leads_from_the_caller_through_the_queue_to_an_authors_span(tmp_path, collector, redis_server):
    packs = shutil.copytree(PACKS, tmp_path / "packs")
    shutil.copytree(packs / "desk", packs / "slow")
    for file in ("pack.yaml", "policies/majority.yaml", "scenarios/review/1.0.0/scenario.yaml"):
        (packs / "slow" / file).write_text((packs / "slow" / file).read_text().replace("desk", "slow"))
    (packs / "desk/agents/clerk/agent.py").write_text(AUTHOR)
    env = {"REDIS_URL": redis_server.url, "MOOT_RUN_SLOTS": "1", "MOOT_AGENT_ENV": "OTEL_EXPORTER_OTLP_ENDPOINT"}
    with apart(tmp_path, PACKS_DIR=str(packs), MOOT_DRAIN_SECONDS="0", **env, **collector.env) as api:
        hanging = api.submit("slow/review@1.0.0", inputs={"behaviour": "hang"})
        until(lambda: api.get(hanging)["status"] == "running")
        run = api.submit(REF, headers={"traceparent": f"00-{TRACE}-{CALLER}-01"})
        api.replica(OTEL_SERVICE_NAME="second")
        assert api.wait(run)["status"] == "completed"
        assert TRACE in run["traceparent"]
        assert api.http.get("/runs", headers={"traceparent": "nonsense"}).status_code == 200
    spans = [span for span in collector.spans if span.trace == TRACE]
    named = {span.name: span for span in spans}
    assert [span.name for span in spans if span.parent not in {each.id for each in spans}] == ["POST /runs"]
    assert named["POST /runs"].parent == CALLER
    assert lineage(spans, "POST /launch/plan") == ["POST /runs", "POST /launch/plan"]
    assert lineage(spans, "agent chair") == ["POST /runs", "run", "agent chair"]
    assert lineage(spans, "look it up") == ["POST /runs", "run", "agent clerk", "look it up"]
    assert lineage(spans, "GET /channel/bundle")[-2] == "agent clerk"
    services = [named[name].service for name in ("POST /runs", "POST /launch/plan", "run")]
    assert services == ["moot-hosting", "moot-compiler", "second"]
    assert named["run"].attributes["moot.run_id"] == run["runId"]
    (lost,) = (span for span in collector.spans if span.name == "run" and span.trace != TRACE)
    assert lost.attributes["error.type"] == "HOST_LOST"


def test_agents_on_every_framework_contact_nothing_outside_while_moots_spans_arrive(tmp_path, collector):
    for framework in ("crewai", "langgraph"):
        pytest.importorskip(framework)
    shell = Shell(tmp_path, MOOT_AGENT_ENV="OTEL_EXPORTER_OTLP_ENDPOINT", **collector.env)
    with watched(shell) as contacts:
        run = shell.json("run", "fraud/high-value-new-device")
    assert {agent["framework"] for agent in run["agents"]} >= {"crewai", "langchain", "langgraph"}
    assert ("127.0.0.1", collector.server_port) in contacts
    assert [(host, port) for host, port in contacts if host != "127.0.0.1" or port == 53] == []
    assert {span.service for span in collector.spans} == {"moot"}
    assert {span.name for span in collector.spans} >= {f"agent {agent['participantId']}" for agent in run["agents"]}


def test_without_an_endpoint_no_tracer_is_imported(tmp_path):
    shell = Shell(tmp_path, PACKS_DIR=str(PACKS), PYTHONPROFILEIMPORTTIME="1")
    done = shell("run", REF, "--json")
    assert "moot_shared.tracing" in done.stderr
    # Litestar imports a few of its constants wherever it is installed.
    assert re.findall(r" opentelemetry\.(?:context|trace|sdk|exporter)\S*", done.stderr) == []


def test_an_endpoint_that_moot_cannot_use_does_not_stop_it(tmp_path):
    shell = Shell(tmp_path, PACKS_DIR=str(PACKS), LOG_LEVEL="warning", OTEL_EXPORTER_OTLP_ENDPOINT="127.0.0.1")
    assert "going on without traces" in shell("run", REF).stderr
