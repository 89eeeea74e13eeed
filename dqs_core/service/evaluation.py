"""Judges versions and appends the verdicts. It never moves a pointer."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

from dqs_core.domain.cost import Cost, show_bytes
from dqs_core.domain.errors import (
    EvaluationError,
    GoneError,
    OutageError,
    SkippedError,
    TimeLimitError,
    UnreadableError,
)
from dqs_core.domain.gate import Standing
from dqs_core.domain.partitions import placement_key
from dqs_core.domain.policy import Rule
from dqs_core.domain.samples import exposure_of, strictest
from dqs_core.domain.snapshot import Table, Version
from dqs_core.domain.verdict import Evaluation, Outcome, Verdict
from dqs_core.planning.measures import ROW_COUNT, States
from dqs_core.planning.scope import Judgement, Probe
from dqs_core.service.breaker import Breaker
from dqs_core.service.canary import can_read
from dqs_core.service.cases import Case, batches, record
from dqs_core.service.costing import Estimate, Estimator
from dqs_core.service.engines import open_session
from dqs_core.service.index import recorded_standing, refresh
from dqs_core.service.inquiry import Inquirer, Inquiry
from dqs_core.service.lineage.blast import mark_around
from dqs_core.service.maintenance import carry_over
from dqs_core.service.measuring import Measurer, measure_one
from dqs_core.service.placing import placements
from dqs_core.service.ports import Session
from dqs_core.service.sampling import take_samples
from dqs_core.service.screening import screenings
from dqs_core.service.sources import load_snapshot, open_source
from dqs_core.service.surveying import Surveyor
from dqs_core.service.workspace import Workspace

_BATCH_VERSIONS = 50


@dataclass(frozen=True)
class Request:
    """Why and how to judge. `for_gate` adds the comparisons that the gate needs to history's.

    `engine` is by default the dataset's. `producer_seconds` is how long the version took to write, if that is known.
    `place` asks for the partitions that fail, even of a dataset that is withheld whole.
    """

    trigger: str
    run_id: str | None = None
    rules: Sequence[Rule] | None = None
    for_gate: bool = True
    with_samples: bool = True
    engine: str | None = None
    producer_seconds: float | None = None
    place: bool = False


def evaluate(workspace: Workspace, standing: Standing, versions: Sequence[Version], request: Request) -> None:
    """Each batch of versions is recorded as soon as it is judged, so a run that is killed resumes there."""
    if not versions:
        return
    evaluator = Evaluator(workspace, standing, request)
    breaker = Breaker(workspace, standing, partial(_is_poisonous, workspace, standing, request), live=request.for_gate)
    versions = sorted(versions, key=lambda version: version.number)
    evaluator.run(versions, breaker)
    mark_around(workspace, versions[0], failed=evaluator.found_failure)
    if breaker.closed:  # what consumers read may have got past while a circuit was open
        with workspace.store.reading() as ledger:
            standing = recorded_standing(ledger, standing.dataset)
        if standing.promoted and standing.promoted.lacks_verdict(standing.policy.rules):
            evaluate(workspace, standing, [standing.promoted.version], request)


def _is_poisonous(workspace: Workspace, standing: Standing, request: Request, rule: Rule, version: Version) -> bool:
    """Whether the rule errs on the promoted version too, tried afresh, while all that it reads can be read."""
    assert standing.promoted is not None
    engine, seconds = request.engine or standing.policy.engine, standing.policy.time_limit_seconds
    alone = replace(request, rules=[rule], with_samples=False)
    evaluator = Evaluator(replace(workspace, cache=workspace.cache.empty()), standing, alone)
    promoted = evaluator.rehearse(standing.promoted.version)
    errors = [promoted.error_of(inquiry) for inquiry in promoted.inquiries]
    if promoted.problem or not all(error and not isinstance(error, OutageError) for error in errors):
        return False
    return all(
        case.snapshot
        and all(can_read(workspace, engine, seconds, case.snapshot.table, i.probe) for i in case.inquiries)
        for case in (promoted, evaluator.open(version))
    )


class Evaluator:
    def __init__(self, workspace: Workspace, standing: Standing, request: Request) -> None:
        self._workspace, self._standing, self._request, self._policy = workspace, standing, request, standing.policy
        rules = standing.policy.rules if request.rules is None else request.rules
        self._inquirer = Inquirer(workspace, standing, rules, for_gate=request.for_gate)
        self._source = open_source(workspace, standing.dataset, standing.policy)
        self._surveyor = Surveyor(workspace, self._inquirer.counterparts.load)
        self._engine = request.engine or standing.policy.engine
        self._exposure = exposure_of(standing.policy.classification) if request.with_samples else "withheld"
        self._enforcing = {rule.fingerprint for rule in rules if rule.enforces}
        self._left_aside = [rule for rule in standing.policy.rules if rule not in rules]
        self._places = request.place or standing.policy.withhold == "partitions"
        self._progress, self.found_failure = (0.0, 1.0), False

    def run(self, versions: Sequence[Version], breaker: Breaker) -> None:
        done, budget = 0, self._policy.budget
        limited = budget.bytes is not None or budget.seconds is not None
        for batch in batches(map(self.open, versions), 1 if limited else _BATCH_VERSIONS):
            started_at, started = self._workspace.now(), monotonic()
            self._progress = done / len(versions), len(batch) / len(versions)
            tried = [breaker.admit(case) for case in batch]
            with self._session() as session:
                for case in (case for case in batch if case.is_pending and not case.version.changes_data):
                    engine = self._workspace.engine(self._engine)
                    carry_over(
                        self._workspace,
                        session,
                        engine,
                        case,
                        self._inquirer.counterparts.load,
                        budget.bytes,
                        placing=self._places,
                    )
                if pending := [case for case in batch if case.is_pending]:
                    self._judge_within_budget(session, *pending) if limited else self._judge_in_time(session, pending)
            for case, fingerprints in zip(batch, tried, strict=True):
                self._confirm(case)
                breaker.assess(case, fingerprints)
                self._follow_up(case)
                self.found_failure |= case.rows == 0 or any(
                    v.finding.outcome == Outcome.FAIL for v in case.verdicts.values()
                )
            template = Evaluation(
                self._standing.dataset, batch[0].version.position, self._standing.revision, self._request.trigger,
                started_at, (monotonic() - started) / len(batch), self._engine, self._request.run_id,
                cost=Cost(producer_seconds=self._request.producer_seconds),
            )  # fmt: skip
            with self._workspace.store.writing() as ledger:
                breaker.record(ledger)
                for case in batch:
                    record(ledger, case, template)
                ledger.add_facts(self._surveyor.fresh)
                refresh(ledger, self._standing.dataset)
            self._surveyor.fresh.clear()
            done += len(batch)
            self._report(1, 1)

    def rehearse(self, version: Version) -> Case:
        """Judges as if nothing were known, and records nothing."""
        case = self.open(version)
        case.verdicts, case.probes = {}, {key: each.probe for key, each in case.asked().items() if each.probe}
        with self._session() as session:
            if case.snapshot:
                self._judge(session, [case])
        return case

    def _confirm(self, case: Case) -> None:
        """Verdicts from before a file was touched count again only once all of them have been reached anew."""
        if case.unconfirmed is None or case.problem:
            return
        if doubts := [error for key, error in case.errors.items() if key in case.verdicts]:
            case.problem = f"its data files were touched, and its verdicts could not be confirmed: {doubts[0]}"
        elif self._left_aside:
            case.problem = case.unconfirmed.problem
        else:
            case.unconfirmed = None

    def _follow_up(self, case: Case) -> None:
        request = self._request
        if case.rows is None or case.problem:
            return
        with self._session() as session:
            if not any(rule.quarantines for rule in self._left_aside):
                case.follow_ups += screenings(
                    self._workspace, session, self._standing, case, request.trigger, for_gate=request.for_gate
                )
            if self._places:
                case.follow_ups += placements(self._workspace, session, case, request.trigger)

    def _session(self, seconds: float | None = None) -> AbstractContextManager[Session]:
        limit = self._policy.time_limit_seconds
        return open_session(self._workspace, self._engine, limit if seconds is None else min(limit, seconds))

    def _report(self, done: int, total: int) -> None:
        start, span = self._progress
        self._workspace.progress(self._standing.dataset, start + span * done / (total or 1), 1)

    def open(self, version: Version) -> Case:
        """Finds what the store already knows, and keeps the probes of the rest."""
        try:
            snapshot = load_snapshot(self._source, version)
        except UnreadableError as error:
            return Case(version, problem=str(error))
        case = Case(version, snapshot, inquiries=list(self._inquirer.about(version, snapshot)))
        probes = {key: inquiry.probe for key, inquiry in case.asked().items() if inquiry.probe}
        with self._workspace.store.reading() as ledger:
            case.verdicts, sampled = ledger.verdicts(probes), ledger.samples(probes)
            earlier = ledger.evaluations(version.dataset, version.position, version.number).get(version.number, [])
        # Verdicts are only taken on trust while no file has been touched since they were last confirmed.
        last = next((e for e in reversed(earlier) if e.engine and e.snapshot == snapshot.digest), None)
        case.rows = last.rows if last and last.stamp == snapshot.stamp and not last.problem else None
        case.unconfirmed = last if last and (last.stamp != snapshot.stamp or last.problem) else None
        case.ran_long = bool(last and not last.complete and last.seconds >= self._policy.time_limit_seconds)
        placed = {result.fingerprint for each in earlier for result in each.results if result.verdict}
        for key, probe in probes.items():
            finding = case.verdicts[key].finding if key in case.verdicts and case.rows is not None else None
            deserves_sample = finding and finding.outcome != Outcome.PASS and finding.violations
            unplaced = (
                self._places
                and finding
                and finding.outcome == Outcome.FAIL
                and placement_key(case.verdicts[key]) not in placed
            )
            if finding is None or unplaced or (deserves_sample and key not in sampled and self._exposure != "withheld"):
                case.probes[key] = probe
        with suppress(EvaluationError):  # the assertion that wants the survey reports it
            for subject in self._inquirer.worth_keeping(version, snapshot):
                if not self._surveyor.known(subject):
                    case.surveys[subject.key] = subject.plan(snapshot.table)
        return case

    def estimate(self, session: Session, case: Case) -> tuple[Estimate, set[str]]:
        """With the probes that fit into the budget of bytes."""
        assert case.snapshot is not None
        measurer = Measurer(self._workspace.cache, [(case.snapshot.table, case.needs())])
        estimator = Estimator(session, self._workspace.engine(self._engine), measurer.steps)
        estimate, limit = estimator.estimate(0, case.snapshot.table, case.probes), self._policy.budget.bytes
        enforcing = {key for key, inquiry in case.asked().items() if inquiry.fingerprint in self._enforcing}
        return estimate, set(case.probes) if limit is None else estimate.within(
            max(limit - case.cost.bytes, 0), enforcing
        )

    def _judge_within_budget(self, session: Session, case: Case) -> None:
        """What reads no data goes first, whatever the budget. Then comes what enforces, and then the rest."""
        (estimate, admitted), budget, asked = self.estimate(session, case), self._policy.budget, case.asked()
        probes, case.probes = case.probes, {}
        for key in probes.keys() - admitted:
            case.errors[key] = _over_budget(
                f"it would read {show_bytes(estimate.bytes([key]))}, which does not fit into the budget of {budget}"
            )
        # A survey for later comparisons is taken only where the assertion that wants it is run.
        paid = {need.key for key in admitted for need in probes[key].needs} | {ROW_COUNT.key}
        surveys = {key: plan for key, plan in case.surveys.items() if paid.issuperset(need.key for need in plan.needs)}
        timed = {key for key in admitted if budget.seconds is not None and estimate.bytes([key])}
        ranks = dict.fromkeys(admitted, 0) | {k: 1 if asked[k].fingerprint in self._enforcing else 2 for k in timed}
        left = budget.seconds or 0
        for rank in sorted({0, *ranks.values()}):
            case.probes = {key: probes[key] for key in probes if ranks.get(key) == rank}
            case.surveys = surveys if rank == max(ranks.values(), default=0) else {}
            started = monotonic()
            with self._session(max(left, 0) if rank else None) as wave:
                self._judge(wave, [case])
            left -= monotonic() - started if rank else 0
            for key in case.probes if rank and left <= 0 else ():
                if isinstance(case.errors.get(key), TimeLimitError):
                    case.errors[key] = _over_budget(f"the budget of {budget} ran out")
            if case.problem:
                return

    def _judge_in_time(self, session: Session, cases: Sequence[Case]) -> None:
        """After a time-out, each assertion first gets a turn of its own, so that a slow one holds up only itself."""
        limit, started = self._policy.time_limit_seconds, monotonic()
        slow = [case for case in cases if case.ran_long and len(case.probes) > 1]
        for case in slow[:1]:
            probes, surveys, case.surveys = case.probes, case.surveys, {}
            for place, key in enumerate(probes):
                case.probes = {key: probes[key]}
                with self._session(max(limit / 2 - (monotonic() - started), 0) / (len(probes) - place)) as turn:
                    self._judge(turn, [case])
            case.probes, case.surveys = {key: probes[key] for key in probes if key in case.errors}, surveys
        with self._session(max(limit - (monotonic() - started), 0)) if slow else nullcontext(session) as rest:
            self._judge(rest, cases)

    def _judge(self, session: Session, cases: Sequence[Case]) -> None:
        """Versions that are measured together share their troubles, so any with one is tried again alone."""
        tables = [case.snapshot.table for case in cases if case.snapshot]
        measurer = Measurer(
            self._workspace.cache, [(table, case.needs()) for table, case in zip(tables, cases, strict=True)]
        )
        estimator = Estimator(session, self._workspace.engine(self._engine), measurer.steps)
        try:
            for place, (case, states) in enumerate(zip(cases, measurer.run(session, self._report), strict=True)):
                self._conclude(session, case, states)
                own = measurer.scanned.intersection(file.key for file in case.files)
                case.files_scanned += len(own)
                measurer.scanned -= own
                self._charge(case, estimator.estimate(place, tables[place], case.probes))
            troubled = [
                c for c in cases if any(not isinstance(e, TimeLimitError | GoneError) for e in c.errors.values())
            ]
        except UnreadableError as error:
            troubled = list(cases)
            if len(cases) == 1:
                cases[0].problem = str(error)
        for case in troubled if len(cases) > 1 else ():
            self._judge(session, [case])

    def _charge(self, case: Case, estimate: Estimate) -> None:
        rules = {rule.fingerprint: (label, rule) for label, rule in self._policy.labelled_rules().items()}
        cost, asked = case.cost, case.asked()
        by_assertion, by_owner = Counter(cost.by_assertion), Counter(cost.by_owner)
        for key, share in estimate.shares.items():
            label, rule = rules[asked[key].fingerprint]
            by_assertion[label] += share
            by_owner[self._policy.owner_of(rule)] += share
        case.cost = replace(
            cost,
            bytes=cost.bytes + sum(scan.bytes for scan in estimate.scans),
            scans=cost.scans + len(estimate.scans),
            assertions=cost.assertions
            + len({asked[key].fingerprint for scan in estimate.scans for key in scan.probes}),
            by_assertion=dict(+by_assertion),
            by_owner=dict(+by_owner),
        )

    def _conclude(self, session: Session, case: Case, states: States) -> None:
        assert case.snapshot is not None
        blamed = {}
        for key in (*case.probes, ROW_COUNT.key):  # this may be a second try
            case.errors.pop(key, None)
        try:
            case.rows = sum(states.of(ROW_COUNT).values())
        except EvaluationError as error:
            case.errors[ROW_COUNT.key] = error
        for key, plan in case.surveys.items():
            with suppress(EvaluationError):
                self._surveyor.fresh[key] = plan.read(states)
        for key, inquiry in (each for each in case.asked().items() if each[0] in case.probes):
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
            case.failing_groups[key] = judgement.failing_groups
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


def _over_budget(cause: str) -> SkippedError:
    return SkippedError(f"{cause}; raise `budget`, or see `dqs explain`")
