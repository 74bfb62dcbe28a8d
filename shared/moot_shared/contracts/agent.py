"""An agent as the catalog publishes it, and the code that travels with it."""

from typing import Literal

from moot_shared.contracts.wire import Sparse, Wire

Framework = Literal["custom", "langgraph", "langchain", "crewai"]
ENTRYPOINT_VARIABLE = "EXAMPLE_AGENT_ENTRYPOINT"  # in the `env` of an agent that came from a playground manifest


class Agent(Sparse, frozen=True):
    """At most one of `entrypoint`, `assessor` and `command` is set. With none, it is the stock coordinator."""

    ref: str
    name: str
    role: str
    framework: Framework
    bundle: str  # the digest of its code
    entrypoint: str | None = None
    assessor: list[str] | None = None
    command: list[str] | None = None
    env: dict[str, str] = {}
    description: str | None = None
    tags: list[str] | None = None
    cwd: str | None = None  # the working directory, within its code

    @property
    def judges(self) -> bool:
        return bool(self.entrypoint or self.assessor or self.command)

    @property
    def imports(self) -> Framework:
        """The framework that the kit's own process needs. Another program brings its own."""
        return self.framework if self.entrypoint else "custom"

    @property
    def transport_identity(self) -> str:
        return f"agent://{self.ref}"


class AgentSummary(Sparse, frozen=True, kw_only=True):
    """How the playground's routes describe an agent."""

    agent_ref: str
    name: str
    role: str
    framework: Framework
    description: str | None = None
    transport_identity: str
    entrypoint: str
    bootstrap_strategy: str
    bootstrap_mode: str
    tags: list[str] | None = None

    @classmethod
    def of(cls, agent: Agent, role: str) -> "AgentSummary":
        program = " ".join(agent.assessor or agent.command or ["moot_agent"])
        return cls(
            agent_ref=agent.ref,
            name=agent.name,
            role=role,
            framework=agent.framework,
            description=agent.description,
            transport_identity=agent.transport_identity,
            entrypoint=agent.entrypoint or agent.env.get(ENTRYPOINT_VARIABLE, program),
            bootstrap_strategy="external",
            bootstrap_mode="attached",
            tags=agent.tags,
        )


class Bundle(Wire, frozen=True):
    """An agent's folder. Paths are relative, with forward slashes."""

    files: dict[str, bytes]
    executables: list[str] = []
