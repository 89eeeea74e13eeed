"""Builds datasets from a folder of files, gathering every problem with its file and line."""

import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqs_core.adapters.definitions.groups import Group, expand
from dqs_core.adapters.definitions.own_code import KINDS_FILE, load_kinds
from dqs_core.adapters.definitions.variables import Variables
from dqs_core.adapters.definitions.yaml_text import Node, parse_documents, read_documents
from dqs_core.adapters.odcs.header import dataset_names, is_contract
from dqs_core.domain.alerts import FILE_NAMES
from dqs_core.domain.assertions import Assertion, Sql
from dqs_core.domain.databases import is_database_source, location_in, name_for
from dqs_core.domain.dataset import MAX_ASSERTIONS, Dataset, conflicts, database_conflicts, flattened, too_many
from dqs_core.domain.errors import DefinitionError, Problem
from dqs_core.domain.policy import ELSEWHERE, FROM_ASSET
from dqs_core.service.definition import Definition, Skipped

if TYPE_CHECKING:
    from dqs_core.adapters.definitions.contracts import Translation

_LOADING = threading.RLock()  # a project's own kinds are the whole process's


def define(datasets: Sequence[Dataset]) -> dict[str, Definition]:
    """Definitions from Python objects."""
    if not all(isinstance(dataset, Dataset) for dataset in datasets):
        raise DefinitionError([Problem("`datasets` is a list of dqs_core.Dataset objects")])
    drafts = [_Draft(each.name, list(enumerate(flattened(each.assertions))), each) for each in datasets]
    for draft in drafts:
        draft.report(too_many(draft.assertions))
    return _finish(drafts, Path.cwd())


def define_translated(translation: "Translation", path: Path) -> dict[str, Definition]:
    """The definitions of one contract, by itself."""
    drafts = [_Draft(path=path, node=node, translation=translation) for node in translation.nodes]
    for draft, node in zip(drafts, translation.nodes, strict=True):
        _build(draft, node, {})
    return _finish(drafts, path.parent)


def place_of(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


class DefinitionFolder:
    """Loads the folder again whenever a file in it changes, so a long-lived process never judges by old files.

    `edited` gives texts that stand in for files, whether those exist or not.
    """

    def __init__(self, folder: Path, edited: Mapping[Path, str] | None = None) -> None:
        self._folder, self._edited = folder.absolute(), {str(path): text for path, text in (edited or {}).items()}
        self._loaded: tuple[object, Variables, dict[str, Definition]] | None = None

    def __call__(self) -> dict[str, Definition]:
        if not self._folder.is_dir():
            remedy = "run `dqs init`, or name the folder in DQS_DEFINITIONS"
            raise DefinitionError([Problem(f"there is no folder of definitions at {self._folder}; {remedy}")])
        files = sorted({*_definition_files(self._folder), *self._edited})
        signature = [(path, _stamp(path)) for path in [*files, f"{self._folder}/{KINDS_FILE}"]]
        with _LOADING:
            if self._loaded is None or self._loaded[0] != signature or self._loaded[1].have_changed:
                variables = Variables()
                drafts = [draft for path in files for draft in _read(Path(path), self._edited.get(path))]
                drafts = _load(self._folder / KINDS_FILE, _with_contracts(drafts, self._folder, variables), variables)
                self._loaded = signature, variables, _finish(drafts, self._folder)
            return self._loaded[2]


def dataset_in(path: Path) -> Dataset:
    """One file's dataset, for data that is not its source's. It may use the groups and kinds beside it."""
    drafts = _with_contracts(_read(path := path.absolute()), path.parent, Variables(fills=False))
    nodes = [draft.node for draft in drafts if draft.node and not _is_group(draft.node)]
    for node in (node for node in nodes if isinstance(node.value, dict)):
        node.children["source"], node.value["source"] = Node(FROM_ASSET, node.line), FROM_ASSET
    if len(nodes) != 1 and not any(draft.problems for draft in drafts):
        drafts[0].report([Problem(f"the file defines {len(nodes)} datasets; give one that defines exactly one")])
    if any(isinstance(node.value, dict) and "'include'" in str(node.value.get("assertions")) for node in nodes):
        others = (draft for file in _definition_files(path.parent) if Path(file) != path for draft in _read(Path(file)))
        drafts += [draft for draft in others if draft.node and _is_group(draft.node)]
    drafts = _load(path.with_name(KINDS_FILE), drafts, Variables())
    parents = [parent for draft in drafts for _, assertion in draft.assertions for parent in assertion.parents()]
    return next(iter(_finish(drafts, path.parent, parents).values())).dataset


def _definition_files(folder: Path) -> Iterator[str]:
    """Hidden files and folders are editors' and tools' own. The file of alerts is read apart."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in (name for name in names if name not in FILE_NAMES or parent != str(folder)):
            if name.lower().endswith((".yaml", ".yml", ".odcs.json")) and not name.startswith((".", "~$")):
                yield f"{parent}/{name}"


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)  # noqa: PTH116 (called for every file on every use)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


@dataclass
class _Draft:
    """As much of a dataset as could be built, so that its faults do not hide each other.

    Each of its `assertions` comes with the place of the entry that gave it.
    """

    name: str | None = None
    assertions: list[tuple[int, Assertion]] = field(default_factory=list)
    dataset: Dataset | None = None
    path: Path | None = None
    node: Node | None = None
    problems: list[Problem] = field(default_factory=list)
    translation: "Translation | None" = None

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.translation.unenforced if self.translation else ()

    @property
    def place(self) -> str:
        return f"dataset {self.name}" if self.path is None else place_of(self.path)

    def report(self, problems: Iterable[Problem], *under: str | int) -> None:
        for problem in problems:
            line = problem.line or (self.node.line_of((*under, *problem.path)) if self.node else None)
            self.problems.append(replace(problem, file=self.place, line=line))


def _with_contracts(drafts: Sequence[_Draft], folder: Path, variables: Variables) -> list[_Draft]:
    """Each contract gives way to the definitions that it stands for."""
    names = {name for draft in drafts if draft.node for name in _names_in(draft.node)}
    return [each for draft in drafts for each in _translated(draft, folder, variables, names)]


def _names_in(node: Node) -> list[str]:
    if is_contract(node.value):
        return dataset_names(node.value)
    return [str(node.children["dataset"].value)] if "dataset" in node.children else []


def _translated(draft: _Draft, folder: Path, variables: Variables, names: set[str]) -> list[_Draft]:
    if not (draft.path and draft.node and is_contract(draft.node.value)):
        return [draft]
    from dqs_core.adapters.definitions.contracts import translate  # many projects have no contract

    roots = (draft.path.parent, folder.parent, Path.cwd())
    try:
        translation = translate(draft.node, draft.place, roots=roots, variables=variables, neighbours=names)
    except DefinitionError as error:
        named = (_Draft(name, path=draft.path) for name in dict.fromkeys(dataset_names(draft.node.value)))
        return [_Draft(path=draft.path, problems=list(error.problems)), *named]
    drafts = [_Draft(path=draft.path, node=node, translation=translation) for node in translation.nodes]
    return drafts or [_Draft(path=draft.path, translation=translation)]


def _load(kinds: Path, drafts: Sequence[_Draft], variables: Variables) -> list[_Draft]:
    code = _Draft(path=kinds)
    try:
        load_kinds(kinds)
    except DefinitionError as error:
        code.report(error.problems)
    for draft in (draft for draft in drafts if not draft.translation):
        unset: list[Problem] = []
        draft.node = draft.node and variables.filled(draft.node, unset)
        if unset:  # anything else that is wrong with it would only follow from this
            draft.report(unset)
            draft.node = None
    documents = [(draft, draft.node) for draft in drafts if draft.node]
    groups: dict[str, Group] = {}
    for draft, node in documents:
        if _is_group(node):
            _add_group(draft, node, groups)
    for draft, node in documents:
        if _is_routing(node):
            draft.report(
                [Problem(f"alerts are read only from {FILE_NAMES[0]} at the top of the folder; move this there")]
            )
        elif not _is_group(node):
            _build(draft, node, groups)
    return [code, *drafts]


def _is_group(node: Node) -> bool:
    return isinstance(node.value, dict) and "group" in node.value and "dataset" not in node.value


def _is_routing(node: Node) -> bool:
    return list(node.children) == ["alerts"]


def _add_group(draft: _Draft, node: Node, groups: dict[str, Group]) -> None:
    entries = node.children["assertions"].children.values() if "assertions" in node.children else ()
    try:
        group = Group.of(node.value, [f"{draft.place}, line {entry.line}" for entry in entries])
    except DefinitionError as error:
        draft.report(error.problems)
    else:
        if groups.setdefault(group.name, group) is not group:
            draft.report([Problem(f"the group {group.name} is defined twice; rename or remove one")], "group")


def _read(path: Path, text: str | None = None) -> list[_Draft]:
    file = _Draft(path=path)
    try:
        documents, problems = read_documents(path) if text is None else parse_documents(text)
    except DefinitionError as error:
        file.report(error.problems)
        return [file]
    file.report(problems if documents else [Problem("the file is empty; define a dataset in it, or delete it", line=1)])
    return [file, *(_Draft(path=path, node=node) for node in documents)]


def _build(draft: _Draft, node: Node, groups: Mapping[str, Group]) -> None:
    if not isinstance(node.value, dict):
        draft.report([Problem("a definition starts with `dataset: NAME` and `source: PATH`")])
        return
    options: dict[str, Any] = dict(node.value)
    name, written = options.pop("dataset", None), options.pop("assertions", None) or []
    draft.name = name if isinstance(name, str) else None
    if not isinstance(written, list):
        draft.report([Problem("`assertions` is a list; start each with `- `")], "assertions")
        written = []
    for place, entry in enumerate(written):
        if max(len(written), len(draft.assertions)) > MAX_ASSERTIONS:
            break
        try:
            draft.assertions += ((place, assertion) for assertion in expand(entry, groups))
        except DefinitionError as error:
            draft.report(error.problems, "assertions", place)
    draft.report([*too_many(written), *too_many(draft.assertions)])
    if "name" in options or name is None:
        options.pop("name", None)
        draft.report([Problem("name the dataset with `dataset: NAME`", ("name",))])
    if "source" not in options:
        draft.report([Problem(f"source is missing; give the table's path, or `{FROM_ASSET}` for a Dagster asset's")])
    try:
        draft.dataset = Dataset(
            "unnamed" if name is None else name, assertions=[each for _, each in draft.assertions], **options
        )
    except DefinitionError as error:
        draft.report(replace(p, path=("dataset",)) if p.path == ("name",) else p for p in error.problems)


def _vet_queries(draft: _Draft) -> None:
    done = draft.translation.vetted_queries if draft.translation else ()
    for place, assertion in draft.assertions:
        if isinstance(assertion, Sql) and assertion.query not in done:
            from dqs_core.adapters.duckdb.vetting import vet  # most projects have no query, and DuckDB is slow to load

            try:
                vetted = vet(assertion.query, ["this", draft.name or "this", *assertion.parents()])
                if vetted.unbounded and not assertion.time_limit:
                    raise ValueError(
                        f"the query's cost cannot be bounded, since {vetted.unbounded}; give it a `time_limit`"
                    )
            except ValueError as error:
                draft.report([Problem(str(error))], "assertions", place)


def _finish(drafts: Sequence[_Draft], root: Path, foreign: Sequence[str] = ()) -> dict[str, Definition]:
    # A file that could not be parsed most likely defines the dataset that it is named after.
    names = [d.name or d.path.stem if d.path else d.name or "" for d in drafts if d.name or d.problems]
    first: dict[str, _Draft] = {}
    for draft in drafts:
        draft.report(conflicts(draft.assertions, [*names, *foreign]))
        if draft.dataset and draft.dataset.source == ELSEWHERE and draft.assertions:
            draft.report(
                [Problem("a dataset that is defined elsewhere has its assertions there; move these")], "assertions"
            )
        draft.report(database_conflicts(draft.dataset, draft.assertions) if draft.dataset else ())
        _vet_queries(draft)
        if draft.name and first.setdefault(draft.name, draft) is not draft:
            message = f"{draft.name} is also defined in {first[draft.name].place}; rename or remove one"
            draft.report([Problem(message)], "dataset")
    if problems := [problem for draft in drafts for problem in draft.problems]:
        raise DefinitionError(sorted(problems, key=lambda problem: (problem.file or "", problem.line or 0)))
    located = {name: _locate(draft, root) for name, draft in sorted(first.items())}
    defined = {name: definition for name, definition in located.items() if definition.location != ELSEWHERE}
    # A contract that defines nothing has no dataset of its own to report that.
    if defined and (strays := [each for draft in drafts if not draft.name for each in draft.skipped]):
        defined[min(defined)] = replace(bearer := defined[min(defined)], skipped=(*bearer.skipped, *strays))
    return defined


def _locate(draft: _Draft, root: Path) -> Definition:
    assert draft.dataset is not None
    source = location = str(draft.dataset.source)
    if source not in (FROM_ASSET, ELSEWHERE) and not re.match("[A-Za-z][A-Za-z0-9+.-]+://", source):
        path = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib's raises for an unknown user)
        location = os.path.normpath((draft.path.parent if draft.path else root) / path)
        source = os.path.normpath(source) if path.is_absolute() else os.path.relpath(location, root)
        if draft.translation:  # where its path starts depends on the checkout, and the source must not
            source = os.path.normpath(draft.translation.sources[draft.dataset.name])
    if source != ELSEWHERE and is_database_source(source, draft.dataset.table):
        table = draft.dataset.table or name_for(draft.dataset.name)
        source, location = location_in(source, table), location_in(location, table)
    lines = tuple(draft.node.line_of(("assertions", place)) for place, _ in draft.assertions) if draft.node else ()
    return Definition(draft.dataset, source, location, draft.place, lines, draft.skipped)
