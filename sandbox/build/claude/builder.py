"""Has Claude write what learning left open or failing, and keeps only what the checks allow."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from sandbox.build import folder
from sandbox.build.checks import Check, on_kept_back
from sandbox.build.claude.brief import job_prompt, system_prompt
from sandbox.build.claude.client import Claude
from sandbox.build.claude.journal import Unanswered
from sandbox.build.consent import RUNS_HERE
from sandbox.build.contained import DoesNotLoad, contained
from sandbox.build.files import Files, digest, read_folder, write_folder
from sandbox.build.folder import Built
from sandbox.build.history import History
from sandbox.build.kept import choose, without
from sandbox.build.ledger import Findings, Ledger
from sandbox.build.play import Play
from sandbox.build.trial import Trial
from sandbox.build.verify import Setting, findings_of
from sandbox.errors import SandboxError
from sandbox.workspace import App

REPAIRS = 3
REPLICA_FILE = re.compile(r"schema\.sql|seed\.sql|routes/\w+\.py|templates(/\w[\w.-]*)+")


@dataclass
class Builder:
    """Claude works on the trial's replica and its history, which hold nothing kept back."""

    app: App
    history: History
    trial: Trial
    claude: Claude
    setting: Setting
    findings: Findings
    """Of the replica on disk."""

    @cached_property
    def kept(self) -> frozenset[int]:
        return choose(self.history)

    @cached_property
    def shown(self) -> History:
        return History(without(self.history.recording, self.kept))

    def run(self, ledger: Ledger, named: Sequence[str]) -> None:
        targets = self._as_shown(self._named(ledger, named) or self._left_over(ledger))
        if not targets:
            self.setting.say("Learning left nothing for Claude to write.")
            return
        # With no tables yet, the handlers have to be designed together.
        jobs = [[name] for name in targets] if self.findings.tables else [targets]
        self._agree(targets, jobs)
        for job in jobs:
            title = job[0] if len(job) == 1 else "the whole replica"
            self.setting.say(f"Claude is working on {title}.")
            try:
                outcome = self._do(job)
            except Unanswered as error:
                outcome = error.problem
            self.setting.say(f"{title}: {outcome} ${self.claude.spent:.2f} is spent.")

    def _named(self, ledger: Ledger, named: Sequence[str]) -> set[str]:
        known = [entry.id for entry in ledger.endpoints if entry.kind in ("read", "write")]
        if unknown := [name for name in named if name not in known]:
            raise SandboxError(
                f"There is no read or write {unknown[0]!r}.", "`sandbox report` lists the ids."
            )
        return set(named)

    def _left_over(self, ledger: Ledger) -> set[str]:
        left_open = folder.read(self.app)[1].open
        return {
            entry.id
            for entry in ledger.endpoints
            if entry.label in ("inferred", "uncaptured")
            or (not entry.handler and (entry.id in left_open or entry.kind == "write"))
            or (not ledger.tables and not entry.handler and entry.kind == "read")
        }

    def _as_shown(self, names: Collection[str]) -> list[str]:
        """Their ids in the shorter history, writes first: a write's fault shows in its reads."""
        numbers = [e.n for e in self.history.recording.exchanges if e.n not in self.kept]
        wanted = {step.n for step in self.history.steps if step.endpoint.id in names}
        steps = [s for s in self.shown.steps if numbers[s.n] in wanted and s.answer and s.logged_in]
        steps = [s for s in steps if s.writes or (s.answer and s.answer.status < 300)]
        return list(dict.fromkeys(s.endpoint.id for s in sorted(steps, key=lambda s: not s.writes)))

    def _agree(self, targets: Sequence[str], jobs: Sequence[Sequence[str]]) -> None:
        files = self._scratch_files()
        prompts = [system_prompt() + job_prompt(self.shown, job, files, {}, []) for job in jobs]
        what = (
            "the replica's code and data, failing checks, and recorded requests and answers of "
            f"these endpoints and of the reads that follow them: {', '.join(targets)}."
        )
        self.claude.agree(what + f"\n{RUNS_HERE}" * (not self.setting.contained), prompts, 6)

    def _scratch_files(self) -> dict[str, str]:
        files, built = folder.read(self.app)
        theirs = {name: text for name, text in files.items() if name not in built.learned}
        return {**(self.trial.files if built.learned else {}), **theirs, **built.claude_wrote}

    def _do(self, job: Sequence[str]) -> str:
        start = self._scratch_files()
        before = self._try(start)
        problems = _problems(before, job)
        if not problems:
            return "it passes every check that Claude may see."
        best, fewest = None, len(problems)
        with TemporaryDirectory(prefix="sandbox-replica-") as scratch:
            write_folder(Path(scratch), start)
            files = start
            for attempt in range(1 + REPAIRS):
                name = f"{folder.read(self.app)[1].recording[:12]} {job} {attempt}"
                prompt = job_prompt(self.shown, job, files, self.trial.open, problems)
                self.claude.work(name, system_prompt(), prompt, Path(scratch))
                written = read_folder(Path(scratch)).items()
                files = start | {n: text for n, text in written if REPLICA_FILE.fullmatch(n)}
                broken, problems = self._review(files, before, job)
                if not broken and len(problems) < fewest:
                    best, fewest = files, len(problems)
                if not (problems := broken + problems):
                    break
        if best is None:
            return f"its code was dropped: {problems[0]}."
        return self._adopt(start, best)

    def _try(self, files: Files) -> Findings:
        with contained(files, self.setting.image()) as replica:
            return findings_of(self.shown, replica, files, Built())

    def _review(
        self, files: Files, before: Findings, job: Sequence[str]
    ) -> tuple[list[str], list[str]]:
        """What the change broke, and what is still wrong with the job's endpoints."""
        try:
            after = self._try(files)
        except DoesNotLoad as error:
            return [error.problem], []
        return [f"it broke {_told(c)}" for c in _broken(before, after)], _problems(after, job)

    def _adopt(self, start: Files, changed: Files) -> str:
        """Carries the change over to the real replica. Claude hears nothing of how that goes."""
        files, built = folder.read(self.app)
        wrote = {name: text for name, text in changed.items() if start.get(name) != text}
        merged = {n: _carried(start.get(n, ""), text, files.get(n)) for n, text in wrote.items()}
        if any(text is None for text in merged.values()):
            return "its change does not fit the replica that was learned from everything."
        new = {name: text or "" for name, text in merged.items()}
        built = self._noted(built, built.edited(files), new, wrote)
        try:
            with contained(files | new, self.setting.image()) as replica:
                after = findings_of(self.history, replica, files | new, built)
        except DoesNotLoad as error:
            return f"its code was dropped: {error.problem}"
        if broken := _broken(self.findings, after, self.kept):
            return f"its code was dropped: it broke {_told(broken[0])}."
        # The real replica has seen everything, so only the scratch one can earn a label.
        with contained(changed, self.setting.image()) as replica:
            earned = on_kept_back(Play(self.history, replica, self.shown.recording), self.kept)
        folder.change(self.app, files, new, set(), replace(built, kept_from_claude=earned))
        self.findings = after
        return f"it wrote {', '.join(new)}."

    def _noted(self, built: Built, edited: Collection[str], new: Files, wrote: Files) -> Built:
        """A file that a person has edited gets no digest, and so stays theirs."""
        digests = {name: "" if name in edited else digest(text) for name, text in new.items()}
        saw = {exchange.n for exchange in self.history.recording.exchanges} - self.kept
        return replace(
            built,
            by_claude={**built.by_claude, **digests},
            claude_saw=sorted({*built.claude_saw, *saw}),
            claude_wrote={**built.claude_wrote, **wrote},
            may_run_here=not self.setting.contained,
        )


def _problems(findings: Findings, job: Collection[str]) -> list[str]:
    """Every exchange of these endpoints should get its recorded answer, from a handler."""
    failed = [c for c in findings.checks if c.result == "failed" and c.endpoint in job]
    told = {check.n for check in failed}
    return [_told(check) for check in failed] + [
        f"#{outcome.step.n}, {outcome.step}: no handler answers it"
        for outcome in findings.outcomes
        if outcome.step.endpoint.id in job and outcome.step.logged_in
        if not outcome.handled and outcome.step.n not in told
    ]


def _broken(before: Findings, after: Findings, may_refuse: Collection[int] = ()) -> list[Check]:
    passed = set(_keys(check for check in before.checks if check.result == "passed"))
    return [
        check
        for check, key in zip(after.checks, _keys(after.checks), strict=True)
        if key in passed and check.result != "passed"
        if check.result == "failed" or (check.kind == "replay" and check.n not in may_refuse)
    ]


def _keys(checks: Iterable[Check]) -> list[tuple[str, int]]:
    return [(check.kind, check.n) for check in checks]


def _told(check: Check) -> str:
    return f"#{check.n}, {check.request} ({check.kind}): {check.detail}"


def _carried(old: str, new: str, target: str | None) -> str | None:
    """`target` with the edits that turned `old` into `new`. None if they have no place in it."""
    if target is None or target == old:
        return new
    if new.startswith(old):
        return f"{target}\n{new[len(old) :]}"
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for hunk in SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(2):
        was = "".join(before[hunk[0][1] : hunk[-1][2]])
        if target.count(was) != 1:
            return None
        target = target.replace(was, "".join(after[hunk[0][3] : hunk[-1][4]]))
    return target
