"""A packs folder that tests write to."""

import textwrap

from moot_catalog.loader import Loader
from moot_shared.contracts.snapshot import ScenarioRef

HEAD = "apiVersion: scenarios.macp.dev/v1\n"
FOLDER = "p/scenarios/s/1.0.0"
FILE = f"{FOLDER}/scenario.yaml"
REF = "p/s@1.0.0"
SCENARIO = f"""\
{HEAD}kind: ScenarioVersion
metadata:
  name: Sample
spec:
  inputs:
    schema:
      type: object
      properties:
        amount: {{type: number, default: 5}}
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    ttlMs: 1000
    participants:
      - {{id: a, role: judge, agentRef: judge}}
      - {{id: b, role: chair, agentRef: chair}}
"""
APPENDED_LINE = SCENARIO.count("\n") + 1


def pack_file(slug):
    return f"{HEAD}kind: ScenarioPack\nmetadata:\n  slug: {slug}\n  name: Pack\n"


def template_file(slug, spec=""):
    return f"{HEAD}kind: ScenarioTemplate\nmetadata:\n  slug: {slug}\nspec:\n  {spec}\n"


def agent_file(name, spec="{entrypoint: 'agent:assess'}"):
    return f"{HEAD}kind: Agent\nmetadata: {{name: {name}, role: judge}}\nspec: {spec}\n"


def policy_file(policy_id, rules="{voting: {algorithm: majority}}", mode="macp.mode.decision.v1"):
    return f"policy_id: {policy_id}\nmode: '{mode}'\nschema_version: 3\nrules: {rules}\n"


def with_launch(lines):
    """The sample scenario, with more lines at the end of its launch section."""
    return SCENARIO + textwrap.indent(lines, "    ") + "\n"


class Packs:
    """Starts with the pack `p`, its scenario `s`, and the built-in agents `judge` and `chair`."""

    def __init__(self, home):
        self.root = home / "packs"
        self.write("p/pack.yaml", pack_file("p"))
        self.write(FILE, SCENARIO)
        self.write("../stock/_shared/agents/judge/agent.yaml", agent_file("Stock"))
        self.write("../stock/_shared/agents/judge/agent.py", "def assess(ctx): ...\n")
        self.write("../stock/_shared/agents/chair/agent.yaml", agent_file("Chair", "{coordinator: true}"))
        self.built_ins = home / "stock"
        self.loader = Loader(self.root, self.built_ins)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def edit(self, old, new):
        assert old in SCENARIO
        self.write(FILE, SCENARIO.replace(old, new))

    def template(self, slug, spec=""):
        return self.write(f"{FOLDER}/templates/{slug}.yaml", template_file(slug, spec))

    @property
    def snapshot(self):
        return self.loader.load().snapshot

    def variant(self, template=None, ref=REF):
        return self.snapshot.find(ScenarioRef.parse(ref), template)[1]

    def agent(self, ref):
        return self.snapshot.agents[self.variant().agents[ref]]

    def problems(self, severity):
        return [str(problem) for problem in self.loader.load().problems if problem.severity == severity]

    @property
    def errors(self):
        return self.problems("error")

    @property
    def warnings(self):
        return self.problems("warning")

    def refusal(self):
        """The one error, having checked that it keeps the sample scenario out."""
        [error] = self.errors
        assert REF not in self.snapshot.scenarios
        assert self.snapshot.refusals[REF].message == error
        return error
