"""Judges versions and appends the verdicts. It never moves a pointer."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import monotonic

from dqs_core.domain.errors import EvaluationError, GoneError, TimeLimitError, UnreadableError
from dqs_core.domain.gate import Standing
from dqs_core.domain.policy import Rule
from dqs_core.domain.samples import Sample, exposure_of, strictest
from dqs_core.domain.snapshot import DataFile, Snapshot, Table, Version
from dqs_core.domain.verdict import Evaluation, Outcome, Result, Verdict
from dqs_core.planning.measures import ROW_COUNT, Need, States
from dqs_core.planning.scope import Judgement, Probe
from dqs_core.planning.surveys import SurveyPlan
from dqs_core.service.index import refresh
from dqs_core.service.inquiry import Inquirer, Inquiry
from dqs_core.service.measuring import Measurer, measure_one
from dqs_core.service.ports import Ledger, Session
from dqs_core.service.sampling import take_samples
from dqs_core.service.sources import load_snapshot, open_source
from dqs_core.service.surveying import Surveyor
from dqs_core.service.workspace import Workspace

_BATCH_VERSIONS = 50
_BATCH_GROWTH = 1.5  # a rewrite repeats every key, so versions on both sides of it are best kept apart


@dataclass(frozen=True)
class Request:
    """Why and how to judge. `for_gate` adds the comparisons that the gate needs to history's."""

    trigger: str
    run_id: str | None = None
    rules: Sequence[Rule] | None = None
    for_gate: bool = True
    with_samples: bool = True


@dataclass
class _Case:
    """One version on its way to a record. Verdicts, errors and samples are by the key of their question."""

    version: Version
    snapshot: Snapshot | None = None
    problem: str | None = None
    inquiries: list[Inquiry] = field(default_factory=list)
    probes: dict[str, Probe] = field(default_factory=dict)
    surveys: dict[str, SurveyPlan] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    errors: dict[str, EvaluationError] = field(default_factory=dict)
    samples: dict[str, Sample] = field(default_factory=dict)
    rows: int | None = None
    files_scanned: int = 0

    @property
    def files(self) -> tuple[DataFile, ...]:
        return self.snapshot.table.files if self.snapshot else ()


def evaluate(workspace: Workspace, standing: Standing, versions: Sequence[Version], request: Request) -> None:
    """Each batch of versions is recorded as soon as it is judged, so a run that is killed resumes there."""
    if versions:
        _Evaluator(workspace, standing, request).run(sorted(versions, key=lambda version: version.number))


class _Evaluator:
    def __init__(self, workspace: Workspace, standing: Standing, request: Request) -> None:
        self._workspace, self._standing, self._request = workspace, standing, request
        rules = standing.policy.rules if request.rules is None else request.rules
        self._inquirer = Inquirer(workspace, standing, rules, for_gate=request.for_gate)
        self._source = open_source(workspace, standing.dataset, standing.policy)
        self._surveyor = Surveyor(workspace, self._inquirer.counterparts.load)
        self._engine = workspace.engine()
        self._exposure = exposure_of(standing.policy.classification) if request.with_samples else "withheld"

    def run(self, versions: Sequence[Version]) -> None:
        done = 0
        for batch in _batches(map(self._open, versions)):
            started_at, started = self._workspace.now(), monotonic()
            if pending := [
                case for case in batch if case.snapshot and (case.probes or case.surveys or case.rows is None)
            ]:
                with self._engine.session(self._standing.policy.time_limit_seconds) as session:
                    self._judge(session, pending, done / len(versions), len(batch) / len(versions))
            seconds = (monotonic() - started) / len(batch)
            template = Evaluation(
                self._standing.dataset, batch[0].version.position, self._standing.revision, self._request.trigger,
                started_at, seconds, self._engine.name, self._request.run_id,
            )  # fmt: skip
            with self._workspace.store.writing() as ledger:
                for case in batch:
                    _record(ledger, case, template)
                ledger.add_facts(self._surveyor.fresh)
                refresh(ledger, self._standing.dataset)
            self._surveyor.fresh.clear()
            done += len(batch)
            self._report(done / len(versions))

    def _report(self, share: float) -> None:
        self._workspace.progress(self._standing.dataset, share, 1)

    def _open(self, version: Version) -> _Case:
        """Finds what the store already knows, and keeps the probes of the rest."""
        try:
            snapshot = load_snapshot(self._source, version)
        except UnreadableError as error:
            return _Case(version, problem=str(error))
        case = _Case(version, snapshot, inquiries=list(self._inquirer.about(version, snapshot)))
        probes = {i.question.key: i.probe for i in case.inquiries if i.question and i.probe}
        with self._workspace.store.reading() as ledger:
            case.verdicts, sampled = ledger.verdicts(probes), ledger.samples(probes)
            earlier = ledger.evaluations(version.dataset, version.position, version.number).get(version.number, [])
        # Verdicts are only taken on trust while no file has been touched since they were last confirmed.
        last = next((e for e in reversed(earlier) if e.engine and e.snapshot == snapshot.digest), None)
        case.rows = last.rows if last and last.stamp == snapshot.stamp and not last.problem else None
        for key, probe in probes.items():
            finding = case.verdicts[key].finding if key in case.verdicts and case.rows is not None else None
            deserves_sample = finding and finding.outcome != Outcome.PASS and finding.violations
            if finding is None or (deserves_sample and key not in sampled and self._exposure != "withheld"):
                case.probes[key] = probe
        with suppress(EvaluationError):  # the assertion that wants the survey reports it
            for subject in self._inquirer.worth_keeping(version, snapshot):
                if not self._surveyor.known(subject):
                    case.surveys[subject.key] = subject.plan(snapshot.table)
        return case

    def _judge(self, session: Session, cases: Sequence[_Case], start: float, span: float) -> None:
        """Versions that are measured together share their troubles, so any with one is tried again alone."""
        demands = [(case.snapshot.table, _needs(case)) for case in cases if case.snapshot]
        measurer = Measurer(session, self._workspace.cache, demands)
        try:
            answers = measurer.run(lambda done, total: self._report(start + span * done / (total or 1)))
            for case, states in zip(cases, answers, strict=True):
                self._conclude(session, case, states)
                case.files_scanned = len(measurer.scanned.intersection(case.files))
                measurer.scanned.difference_update(case.files)
            troubled = [
                c for c in cases if any(not isinstance(e, TimeLimitError | GoneError) for e in c.errors.values())
            ]
        except UnreadableError as error:
            troubled = list(cases)
            if len(cases) == 1:
                cases[0].problem = str(error)
        for case in troubled if len(cases) > 1 else ():
            self._judge(session, [case], start + span, 0)

    def _conclude(self, session: Session, case: _Case, states: States) -> None:
        assert case.snapshot is not None
        case.errors, blamed = {}, {}
        try:
            case.rows = sum(states.of(ROW_COUNT).values())
        except EvaluationError as error:
            case.errors[ROW_COUNT.key] = error
        for key, plan in case.surveys.items():
            with suppress(EvaluationError):
                self._surveyor.fresh[key] = plan.read(states)
        asked = {i.question.key: i for i in case.inquiries if i.question and i.question.key in case.probes}
        for key, inquiry in asked.items():
            try:
                probe, judgement = self._answer(session, case.snapshot.table, inquiry, states)
            except EvaluationError as error:
                case.errors[key] = error
                continue
            assert inquiry.question is not None
            verdict = Verdict(inquiry.question, judgement.finding)
            if case.verdicts.setdefault(key, verdict).digest != verdict.digest and probe.exact:
                case.problem = "its data files were changed in place after it was judged; restore them, or commit anew"
                return
            if judgement.failing_rows and self._exposure != "withheld":
                blamed[key] = probe.columns, judgement.failing_rows
            if judgement.sample:  # a query may show the rows of any dataset that it reads
                exposure = strictest(self._exposure, *map(self._inquirer.counterparts.exposure, inquiry.compared))
                if shown := judgement.sample.exposed_as(exposure):
                    case.samples[key] = shown
        if blamed:
            case.samples |= take_samples(session, self._workspace.cache, case.snapshot.table, blamed, self._exposure)

    def _answer(self, session: Session, table: Table, inquiry: Inquiry, states: States) -> tuple[Probe, Judgement]:
        probe = inquiry.probe
        assert probe is not None
        if inquiry.other_side and not probe.missing:
            states = replace(states, other_side=self._surveyor.take(session, inquiry.other_side))
        while isinstance(answer := probe.judge(states), Probe):
            probe, states = answer, measure_one(session, self._workspace.cache, table, answer.needs)
        return probe, answer


def _needs(case: _Case) -> dict[str, Need]:
    planned = [*(probe.needs for probe in case.probes.values()), *(plan.needs for plan in case.surveys.values())]
    return {need.key: need for needs in ([ROW_COUNT], *planned) for need in needs}


def _batches(cases: Iterable[_Case]) -> Iterator[list[_Case]]:
    """Runs of versions with one schema that share most of their files."""
    batch: list[_Case] = []
    files: set[DataFile] = set()
    shape, largest = None, 0
    for case in cases:
        own_shape = replace(case.snapshot.table, files=()) if case.snapshot else shape
        size = sum(file.size for file in case.files)
        together = sum(file.size for file in files.union(case.files))
        if batch and (
            own_shape != shape or len(batch) == _BATCH_VERSIONS or together > _BATCH_GROWTH * max(largest, size)
        ):
            yield batch
            batch, files, largest = [], set(), 0
        batch.append(case)
        files.update(case.files)
        shape, largest = own_shape, max(largest, size)
    yield batch


def _record(ledger: Ledger, case: _Case, template: Evaluation) -> None:
    """Appends only what is new, so judging a version twice, even at once, records it once."""
    version, digest = case.version, case.snapshot.digest if case.snapshot else None
    earlier = ledger.evaluations(version.dataset, version.position, version.number).get(version.number, [])
    last = {_slot(r): r for evaluation in earlier if evaluation.snapshot == digest for r in evaluation.results}
    results = [] if case.problem else [_result(case, inquiry, template.trigger) for inquiry in case.inquiries]
    new = [r for r in results if (old := last.get(_slot(r))) is None or replace(old, trigger=r.trigger) != r]
    complete = case.problem is None and case.rows is not None and all(result.verdict for result in results)
    ledger.put_samples(case.samples)
    stamp = case.snapshot.stamp if case.snapshot else None
    if (
        new
        or not complete
        or not earlier
        or not earlier[-1].complete
        or (earlier[-1].snapshot, earlier[-1].stamp) != (digest, stamp)
    ):
        ledger.add_evaluation(
            replace(
                template,
                position=version.position,
                snapshot=digest,
                stamp=stamp,
                table_id=case.snapshot.table_id if case.snapshot else None,
                rows=case.rows,
                problem=case.problem,
                complete=complete,
                files_scanned=case.files_scanned,
                results=tuple(new),
            )
        )


def _slot(result: Result) -> tuple[str, bool]:
    return result.fingerprint, result.historic


def _result(case: _Case, inquiry: Inquiry, trigger: str) -> Result:
    key = inquiry.question.key if inquiry.question else ""
    result = Result(inquiry.fingerprint, inquiry.compared, inquiry.historic, trigger, case.verdicts.get(key))
    if result.verdict:
        return result
    error = inquiry.error or case.errors[key]
    return replace(result, error=str(error), gone=isinstance(error, GoneError))
