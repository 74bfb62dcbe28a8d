"""A run, told for a reader: who takes part, what each says as it happens, the votes and the outcome."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from moot_cli.terminal import Output, show_cause, words
from moot_cli.utterances import STANCES, aside, utterance
from moot_shared.contracts.run import Event, Outcome, Run
from moot_shared.errors import Code

_OUTCOMES = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}
_MARKS = {"APPROVE": "✓", "ACCEPT": "✓", "REJECT": "✗"}
_VOICES = ("cyan", "magenta", "blue", "bright_cyan", "bright_magenta", "bright_blue")
_FRAMEWORKS = {"langgraph": "LangGraph", "langchain": "LangChain", "crewai": "CrewAI"}
_MODELS = {"deterministic": "scripted model", "llm": "real model"}
_VERB_WIDTH = len("objects critical")
_LONGEST_INPUT = 120


def short_id(run: Run) -> str:
    return words(run.run_id[:8]).plain


def duration(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.2f}s"


def verdict(run: Run) -> Text:
    """The action decided, in the colour of its sense."""
    return words(run.outcome.action, _OUTCOMES[run.outcome.positive][1]) if run.outcome else Text()


class Deliberation:
    """The story goes to stderr as it happens; the decision goes to stdout."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._progress = Output(stderr=True)
        self._spinner = Spinner("dots", style="dim")
        self._voices = {agent.participant_id: _VOICES[n % len(_VOICES)] for n, agent in enumerate(run.agents)}
        self._widths = (6, max((words(name).cell_len for name in self._voices), default=0), _VERB_WIDTH)
        self._heard: set[str | None] = set()
        self._await("waiting in the queue")

    def introduce(self) -> None:
        run, out = self._run, self._progress
        out.say(words(run.title, "bold"))
        facts = [run.scenario_ref, run.template_id and f"template {run.template_id}", f"run {short_id(run)}"]
        out.say(words(" · ".join(filter(None, facts)), "dim"))
        out.say()
        cast = [self._name(a.participant_id) + aside(_FRAMEWORKS.get(a.framework)) for a in run.agents]
        inputs = [Text.assemble(words(f"{key}=", "dim"), _input(value)) for key, value in run.inputs.items()]
        rows = {
            "Inputs": Text(" ").join(inputs),
            "Agents": Text(", ").join(cast),
            "Policy": words(run.policy_id),
            "Model": Text(_MODELS[run.agent_execution]),
        }
        out.rows([(Text(label, "dim"), value) for label, value in rows.items() if value], indent=2)
        out.say()
        if run.stale:
            message = f"running the last good copy, because the files on disk are broken:\n{run.stale}"
            show_cause(out, Text("warning:", "bold yellow"), Code.INVALID_PACK_DATA, message)
            out.say()

    @contextmanager
    def live(self) -> Iterator[None]:
        """On a terminal, a last line says what the run is waiting for."""
        if not self._progress.is_interactive:
            yield
            return
        with Live(self._spinner, console=self._progress, transient=True, redirect_stdout=False, redirect_stderr=False):
            yield

    def tell(self, event: Event) -> None:
        data = event.data or {}
        match event.type:
            case "run.starting":
                self._await("starting the agents")
            case "message":
                self._enter(event, *utterance(event.message_type or "", data))
                self._heard.add(event.participant_id)
                silent = [name for name in self._voices if name not in self._heard]
                self._await(f"waiting for {', '.join(silent)}" if silent else "deciding")
            case "signal" | "progress":
                self._enter(event, *utterance(event.message_type or "", data))
            case "agent.backoff":
                self._enter(event, words(f"waits {data.get('seconds')}s", "yellow"), words(data.get("reason", "")))
            case "run.suspended" | "run.resumed":
                self._enter(event, words(event.type.removeprefix("run."), "yellow"), words(data.get("reason", "")))

    def cancelling(self) -> None:
        self._progress.say()
        self._progress.say(Text("Cancelling the run and stopping its agents", "yellow"))

    def conclude(self, run: Run, as_json: bool) -> None:
        """With JSON on stdout, the reader's version joins the progress."""
        if self._heard:
            self._progress.say()
        out = self._progress if as_json or not run.outcome else Output()
        if run.outcome:
            self._decision(out, run, run.outcome)
        else:
            self._failure(out, run)
        facts = [f"run {short_id(run)} {run.status} in {duration(run.duration_ms or 0)}"]
        if run.stale:
            facts.append("on the last good copy of a broken pack")
        if run.degraded:
            facts.append(f"went on without {', '.join(run.degraded)}")
        out.say("  ", words(" · ".join(facts), "yellow" if len(facts) > 1 else "dim"))

    def _decision(self, out: Output, run: Run, outcome: Outcome) -> None:
        if outcome.votes:
            tally = Counter(vote.vote.lower() for vote in outcome.votes)
            out.say(Text("Votes", "bold"), "  ", words(", ".join(f"{n} {v}" for v, n in tally.most_common()), "dim"))
            seats = {name: seat for seat, name in enumerate(self._voices)}
            votes = sorted(outcome.votes, key=lambda vote: seats.get(vote.participant_id, len(seats)))
            out.rows([(self._name(v.participant_id), _ballot(v.vote), words(v.reason)) for v in votes], indent=2)
            out.say()
        mark, colour = _OUTCOMES[outcome.positive]
        action = words(f"{mark} {outcome.action.upper()}", f"bold {colour}")
        out.rows([(Text("Outcome", "bold"), action)])
        denials = outcome.denials and f"The runtime refused to commit: {', '.join(outcome.denials)}"
        out.rows([(words(text),) for text in (outcome.reason, denials) if text], indent=2)

    def _failure(self, out: Output, run: Run) -> None:
        label = Text(f"{run.status.capitalize()}:", "bold red" if run.status == "failed" else "bold yellow")
        code, message = (run.error.error_code, run.error.message) if run.error else (Code.RUN_CANCELLED, "no outcome")
        show_cause(out, label, code, message)
        if run.status == "failed" and any(agent.pid for agent in run.agents):
            out.say(f"  `moot logs {short_id(run)}` shows what the agents wrote.")

    def _enter(self, event: Event, verb: Text, text: Text) -> None:
        elapsed = duration((event.at - self._run.created_at).total_seconds() * 1000)
        row = (Text(elapsed.rjust(self._widths[0]), "dim"), self._name(event.participant_id or ""), verb, text)
        self._progress.rows([row], self._widths, indent=1)

    def _await(self, what: str) -> None:
        self._spinner.update(text=words(what, "dim"))

    def _name(self, participant: str) -> Text:
        return words(participant, self._voices.get(participant, ""))


def _ballot(vote: str) -> Text:
    return words(f"{_MARKS.get(vote.upper(), '–')} {vote.upper()}", STANCES.get(vote.upper(), ""))


def _input(value: object) -> Text:
    text = words(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
    text.truncate(_LONGEST_INPUT, overflow="ellipsis")
    return text
