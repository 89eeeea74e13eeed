"""Works out what is to be asked of a version: each assertion, compiled, with the parents to compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from dqs_core.domain.assertions import Assertion, assertion_from
from dqs_core.domain.errors import DefinitionError, EvaluationError, UnreadableError
from dqs_core.domain.gate import Standing
from dqs_core.domain.policy import Rule
from dqs_core.domain.snapshot import Position, Snapshot, Version
from dqs_core.domain.verdict import Question
from dqs_core.planning.compiler import Compiled, compile_assertion
from dqs_core.planning.scope import Probe
from dqs_core.service.observation import load_snapshot, observe_all
from dqs_core.service.workspace import Workspace


@dataclass(frozen=True)
class Inquiry:
    """One assertion, put to one version. It has a question and a probe, or else an error."""

    fingerprint: str
    compared: dict[str, Position]
    historic: bool
    question: Question | None = None
    probe: Probe | None = None
    error: str | None = None


class Inquirer:
    def __init__(self, workspace: Workspace, standing: Standing, rules: Sequence[Rule], *, for_gate: bool) -> None:
        self._workspace, self._standing, self._for_gate = workspace, standing, for_gate
        self._rules = list({rule.fingerprint: rule for rule in rules}.values())
        others = sorted({parent for rule in rules for parent in rule.parents} - {standing.dataset})
        self._parents = observe_all(workspace, others) if others else {}
        self._sources = {name: workspace.open_source(s.standing.policy.location) for name, s in self._parents.items()}
        self._parent_snapshot = lru_cache(maxsize=2 * len(others))(self._load_parent)
        self._assertion = lru_cache(maxsize=None)(self._find_assertion)
        self._compiled: dict[tuple[str, bool], tuple[object, Compiled]] = {}

    def about(self, version: Version, snapshot: Snapshot) -> Iterator[Inquiry]:
        pointer = self._standing.pointer
        candidate = self._for_gate and (pointer is None or version.position >= pointer.position)
        promoted = self._standing.promoted_parents if candidate else {}
        for rule in self._rules:
            history = {name: at for name in rule.parents if (at := self._as_of_commit(name, version))}
            yield self._inquiry(rule, version, snapshot, history, historic=True)
            if (gate := history | {name: promoted[name] for name in rule.parents if name in promoted}) != history:
                yield self._inquiry(rule, version, snapshot, gate, historic=False)

    def _as_of_commit(self, parent: str, version: Version) -> Position | None:
        """A parent that did not exist yet is taken at its first version."""
        if parent == version.dataset:
            return version.position
        latest = self._parents[parent].standing.latest if parent in self._parents else None
        if latest is None:
            return None
        with self._workspace.store.reading() as ledger:
            found = ledger.version_at(parent, latest.version.generation, version.committed_at)
        return found.position if found else Position(latest.version.generation, 0)

    def _load_parent(self, parent: str, at: Position | None) -> Snapshot:
        sighting = self._parents.get(parent)
        try:
            if sighting is None or at is None:
                raise UnreadableError(sighting.problem if sighting else "it is not defined")
            with self._workspace.store.reading() as ledger:
                versions = ledger.versions(parent, at, at.number)
            if not versions:
                raise UnreadableError("its log no longer reaches back that far")
            return load_snapshot(self._sources[parent], versions[0])
        except UnreadableError as error:
            raise EvaluationError(f"{parent}{f' version {at.number}' if at else ''} cannot be read: {error}") from None

    def _inquiry(
        self, rule: Rule, version: Version, snapshot: Snapshot, compared: dict[str, Position], *, historic: bool
    ) -> Inquiry:
        try:
            parents = {
                name: snapshot if name == version.dataset else self._parent_snapshot(name, compared.get(name))
                for name in rule.parents
            }
            compiled = self._compile(rule, version, snapshot, parents, historic)
        except EvaluationError as error:
            return Inquiry(rule.fingerprint, compared, historic, error=str(error))
        inputs: dict[str, object] = {"as_of": version.as_of.isoformat()} if compiled.uses_as_of else {}
        if parents:
            inputs["parents"] = {name: {"version": p.number, "snapshot": p.digest} for name, p in parents.items()}
        question = Question(version.dataset, version.number, snapshot.digest, rule.fingerprint, inputs)
        return Inquiry(rule.fingerprint, compared, historic, question, compiled.probe)

    def _compile(
        self, rule: Rule, version: Version, snapshot: Snapshot, parents: dict[str, Snapshot], historic: bool
    ) -> Compiled:
        """Keeps the last compilation, which usually serves the next version too."""
        context = snapshot.table.schema, [parent.digest for parent in parents.values()]
        before, compiled = self._compiled.get((rule.fingerprint, historic), (None, None))
        if compiled is None or compiled.uses_as_of or before != context:
            assertion, timezone = self._assertion(rule.fingerprint)
            tables = {name: parent.table for name, parent in parents.items()}
            compiled = compile_assertion(assertion, snapshot.table.schema, timezone, version.as_of, tables)
            self._compiled[rule.fingerprint, historic] = context, compiled
        return compiled

    def _find_assertion(self, fingerprint: str) -> tuple[Assertion, str]:
        """From the files, or from the store for one that is retiring."""
        definition = self._workspace.definition(self._standing.dataset)
        for name, written in definition.fingerprints.items():
            if written == fingerprint:
                return definition.dataset.named_assertions[name], definition.dataset.timezone
        with self._workspace.store.reading() as ledger:
            revisions = ledger.assertion_revisions(self._standing.dataset)
        recorded = next(revision for revision in revisions if revision.fingerprint == fingerprint)
        try:
            return assertion_from(recorded.document), recorded.timezone
        except DefinitionError as error:
            raise EvaluationError(f"its recorded definition cannot be loaded: {error}") from None
