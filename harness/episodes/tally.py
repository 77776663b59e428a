"""Count what happened in a window, in one reading of the log and without keeping its events."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

import msgspec

from harness.agents.transcript import Step
from harness.analysis.goals import Class, Classifier
from harness.episodes import events as e
from harness.episodes.waits import Waits
from harness.episodes.windows import DAWN, DUSK, LOADS, Window

MAX_REMEMBERED = 50_000  # calls, for their completions and repeats
MAX_DISTINCT = 4_000  # names or commands in one count; beyond that the rarest are forgotten
MAX_KEPT_COMMAND = 1_000
QUESTIONS = ("ask_user", "exit_plan_mode")  # tools that last until the person answers


@dataclass(slots=True)
class Spend:
    calls: int = 0
    uncounted: int = 0  # calls whose record has no counts
    input: float = 0
    output: float = 0
    cache_read: float = 0
    cache_write: float = 0
    reasoning: float = 0
    cost: float = 0
    ms: float = 0

    def add(self, usage: e.Usage, calls: int = 1) -> None:
        self.calls += calls
        self.uncounted += calls * (usage.input_tokens is None and usage.output_tokens is None)
        self.input += usage.input_tokens or 0
        self.output += usage.output_tokens or 0
        self.cache_read += usage.cache_read_tokens or 0
        self.cache_write += usage.cache_write_tokens or 0
        self.reasoning += usage.reasoning_tokens or 0
        self.cost += usage.cost or 0
        self.ms += usage.duration or 0

    @property
    def total(self) -> int | None:
        return int(self.input + self.output) if self.calls > self.uncounted else None


@dataclass(slots=True)
class Part:
    tokens: float = 0
    steps: int = 0


class Call(msgspec.Struct, gc=False):
    start: datetime
    tool: str
    text: str  # the start of its command, or its tool
    is_inside: bool
    is_done: bool = False


def _count(counter: Counter[str], key: str) -> None:
    counter[key] = counter.get(key, 0) + 1
    if len(counter) > MAX_DISTINCT:
        kept = counter.most_common(MAX_DISTINCT // 4)
        counter.clear()
        counter.update(dict(kept))


@dataclass
class Tally:
    log: e.EventLog
    window: Window
    classify: Classifier
    first: datetime = DUSK
    last: datetime = DAWN
    cli_version: str | None = None
    models: Counter[str] = field(default_factory=Counter)
    spend: Spend = field(default_factory=Spend)
    subagent_spend: Spend = field(default_factory=Spend)
    at_shutdown: Spend | None = None  # the CLI's own totals, where they are surely those of this window
    classes: Counter[Class] = field(default_factory=Counter)
    steps_outside: int = 0
    semantic_tools: Counter[str] = field(default_factory=Counter)
    uncertain_tools: Counter[str] = field(default_factory=Counter)
    ad_hoc: Counter[str] = field(default_factory=Counter)
    tool_time: timedelta = timedelta()
    ask_user_time: timedelta = timedelta()
    slowest: Call | None = None
    slowest_time: timedelta = timedelta()
    cut_short: str | None = None  # the event after which the model was not called again
    waits: Waits = field(default_factory=Waits)

    def __post_init__(self) -> None:
        self.marks = [load.time for load in self.window.parts]
        self.parts = [Part() for _ in range(len(self.marks) + 1)]  # the first lies before any mark
        self._calls: dict[str | None, Call] = {}
        self._permission_asked: dict[str | None, datetime] = {}
        self._was_resumed = False

    def read(self) -> "Tally":
        handlers: dict[str, Callable[[e.Event, bool], None]] = {
            "session.start": self._start,
            "session.resume": self._resume,
            "session.shutdown": self._shutdown,
            "session.usage_record": self._usage,
            "tool.execution_start": self._step,
            "tool.execution_complete": self._completion,
            "user.message": self._prompt,
            "permission.requested": self._permission,
            "permission.completed": self._permission,
            "session.compaction_start": self._interruption,
            **dict.fromkeys(("abort", "session.error"), self._interruption),
            **dict.fromkeys(LOADS, self._load),
        }
        start, end = self.window.start, self.window.end
        for event in self.log.events():
            time = event.timestamp
            if time < self.first:
                self.first = time
                self.waits.worked(time)
            if time > self.last:
                self.last = time
            if handle := handlers.get(event.type):
                handle(event, start <= time < end)
            elif event.type.startswith(("assistant.", "subagent.", "session.compaction_")):
                self.waits.worked(time, event.type in ("assistant.turn_end", "session.compaction_complete"))
        if self.waits.is_resting:  # the CLI was left open
            self.waits.came_back(self.last)
        return self

    def _start(self, event: e.Event, _: bool) -> None:
        self.cli_version = self.cli_version or self.log.data(event, e.Start).copilot_version

    def _resume(self, event: e.Event, _: bool) -> None:
        self.waits.came_back(event.timestamp, is_sure=True)
        # Some models number their calls afresh.
        self._calls = {id: call for id, call in self._calls.items() if not call.is_done}
        # Some releases count on from their earlier totals, and some start again.
        self._was_resumed, self.at_shutdown = True, None

    def _shutdown(self, event: e.Event, _: bool) -> None:
        if (self.window.start, self.window.end) == (DAWN, DUSK) and not self._was_resumed:
            self.at_shutdown = Spend()
            for model, record in self.log.data(event, e.Shutdown).model_metrics.items():
                self.at_shutdown.add(record.usage or e.Usage(), record.requests.count if record.requests else 1)
                _count(self.models, model)

    def _usage(self, event: e.Event, is_inside: bool) -> None:
        self.waits.worked(event.timestamp, self.waits.is_resting)
        if not is_inside:
            return
        usage, self.cut_short = self.log.data(event, e.UsageRecord).usage or e.Usage(), None
        self.spend.add(usage)
        if usage.agent_id or event.agent_id or (usage.initiator or "").lower() in ("sub-agent", "subagent"):
            self.subagent_spend.add(usage)
        part = self.parts[bisect_right(self.marks, event.timestamp)]
        part.tokens += (usage.input_tokens or 0) + (usage.output_tokens or 0)
        _count(self.models, usage.model or "unknown")

    def _step(self, event: e.Event, is_inside: bool) -> None:
        data = self.log.data(event, e.Tool)
        if data.tool_call_id and (earlier := self._calls.get(data.tool_call_id)) and earlier.is_inside == is_inside:
            return
        tool = self.classify.name_of(data.tool_name or "unknown")
        is_shell = tool in self.classify.shells and isinstance(data.arguments, dict)
        command = str(data.arguments.get("command") or "") if is_shell else ""
        if len(self._calls) > MAX_REMEMBERED:
            self._calls = dict(islice(self._calls.items(), MAX_REMEMBERED // 2, None))
        self._calls[data.tool_call_id] = Call(event.timestamp, tool, command[:300] or tool, is_inside)
        self.waits.worked(event.timestamp, tool in QUESTIONS)
        if not is_inside:
            self.steps_outside += 1
            return
        kind, self.cut_short = self.classify(Step("other", tool, command)), None
        self.classes[kind] += 1
        self.parts[bisect_right(self.marks, event.timestamp)].steps += 1
        if kind in ("semantic", "uncertain"):
            _count(self.semantic_tools if kind == "semantic" else self.uncertain_tools, tool)
            if command:
                _count(self.ad_hoc, command[:MAX_KEPT_COMMAND].strip())

    def _completion(self, event: e.Event, is_inside: bool) -> None:
        call = self._calls.get(self.log.data(event, e.Completion).tool_call_id)
        if not call or call.is_done or event.timestamp < call.start:
            return  # one without a start is a command that the person ran
        call.is_done, took = True, event.timestamp - call.start
        if call.tool in QUESTIONS:
            self.waits.answered(call.start, event.timestamp)
        else:
            self.waits.ran_since(call.start)
            self.waits.worked(event.timestamp)
        if is_inside and call.is_inside:
            self.tool_time += took
            if call.tool == "ask_user":
                self.ask_user_time += took
            elif call.tool not in QUESTIONS and took > self.slowest_time:
                self.slowest, self.slowest_time = call, took

    def _prompt(self, event: e.Event, _: bool) -> None:
        prompt = self.log.data(event, e.Prompt)
        is_automatic = prompt.is_autopilot_continuation or (prompt.source or "").startswith(("agent-", "system"))
        if event.agent_id or is_automatic or prompt.delivery in ("steering", "queued"):
            self.waits.worked(event.timestamp)
        else:
            self.waits.came_back(event.timestamp)

    def _load(self, event: e.Event, _: bool) -> None:
        is_typed = self.log.data(event, e.Skill).trigger == "user-invoked"  # logged before the prompt that names it
        (self.waits.came_back if is_typed else self.waits.worked)(event.timestamp)

    def _permission(self, event: e.Event, _: bool) -> None:
        request = self.log.data(event, e.Permission).request_id
        if event.type == "permission.requested":
            self._permission_asked[request] = event.timestamp
            self.waits.worked(event.timestamp, then_rests=True)
        elif asked := self._permission_asked.pop(request, None):
            self.waits.answered(asked, event.timestamp)

    def _interruption(self, event: e.Event, is_inside: bool) -> None:
        if self.waits.is_resting:
            self.waits.came_back(event.timestamp)
        is_stop = event.type != "session.compaction_start"
        self.waits.worked(event.timestamp, is_stop)
        if is_stop and is_inside and not event.agent_id:
            self.cut_short = event.type
