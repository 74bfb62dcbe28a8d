"""The ways in which an agent fails. Each becomes the last line on stderr and an exit code, never a vote."""


class AgentError(Exception):
    """A failure whose message says it all, so that no traceback is printed."""

    exit_code = 1


class RuntimeLost(AgentError):
    """The connection to the runtime broke. The exit code (EX_TEMPFAIL) tells hosting not to blame the agent."""

    exit_code = 75


class Refused(AgentError):
    """The runtime did not accept an envelope."""

    def __init__(self, message_type: str, code: str, detail: str, denials: dict[str, str]) -> None:
        super().__init__(f"the runtime refused the {message_type} ({code}): {detail}")
        self.code = code
        self.denials = denials  # the policy's denial codes, each with its explanation
