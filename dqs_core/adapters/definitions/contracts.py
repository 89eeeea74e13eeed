"""Turns a contract's YAML into that of definitions, which keep the contract's lines."""

import glob
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dqs_core.adapters.definitions.variables import Variables
from dqs_core.adapters.definitions.yaml_text import Node, node_of
from dqs_core.adapters.odcs.database_servers import FOREIGN_HOST, is_foreign
from dqs_core.adapters.odcs.importing import Converted, convert
from dqs_core.adapters.odcs.parts import Part
from dqs_core.domain.errors import DefinitionError, Problem
from dqs_core.domain.policy import ELSEWHERE, FROM_ASSET
from dqs_core.service.definition import Skipped


@dataclass(frozen=True)
class Translation:
    """`sources` are each dataset's as the contract gives them, whereas those in `nodes` start from its folder.

    `unreadable` says why a dataset has no source, and `arrivals` are the promises that only its state can show.
    """

    nodes: list[Node]
    sources: dict[str, str]
    skipped: list[Skipped]
    unreadable: dict[str, Skipped]
    arrivals: list[Skipped]
    vetted_queries: frozenset[str]

    @cached_property
    def unenforced(self) -> tuple[Skipped, ...]:
        """What definitions made from the contract leave out."""
        instead = f"so the source is `{FROM_ASSET}`, the table that the dataset's Dagster asset writes"
        sources = (replace(each, reason=f"{each.reason}, {instead}") for each in self.unreadable.values())
        return (*dict.fromkeys(sources), *self.skipped)


def translate(
    contract: Node,
    place: str,
    *,
    server: str | None = None,
    roots: Sequence[Path] = (),
    variables: Variables | None = None,
    neighbours: Collection[str] = (),
) -> Translation:
    """A relative path starts from one of `roots`. Without those or `variables`, it stays as it is written."""

    def skipped(part: Part, reason: str) -> Skipped:
        return Skipped(part.label, reason, place, contract.line_of(part.path))

    environment = variables.get("DQS_ENVIRONMENT") if variables else None
    try:
        converted = convert(contract.value, server, environment, neighbours)
    except DefinitionError as error:
        located = (replace(each, file=place, line=contract.line_of(each.path)) for each in error.problems)
        raise DefinitionError(sorted(located, key=lambda problem: problem.line or 0)) from None
    nodes = [_node(contract, each) for each in converted.objects]
    sources, problems = dict[str, str](), list[Problem]()
    for node in nodes:
        source = replace(node.children["source"], line=contract.line_of(converted.server.path))
        # Only a path is filled in: a query's ${model} is a placeholder of the standard's tools.
        source = variables.filled(source, problems) if variables else source
        if variables and variables.fills and is_foreign(str(source.value)):
            problems.append(Problem(FOREIGN_HOST, line=source.line))
        if isinstance(source.value, str):
            sources[str(node.value["dataset"])], node.value["source"] = source.value, _anchored(source.value, roots)
    if problems:
        raise DefinitionError(dict.fromkeys(replace(problem, file=place) for problem in problems))
    arrival = "a check judges data as of its last commit; for late data, keep the contract in the folder of definitions"
    return Translation(
        nodes,
        sources,
        sorted(dict.fromkeys(skipped(*each) for each in converted.skipped), key=lambda each: each.line or 0),
        {o.definition["dataset"]: skipped(converted.server, o.unreadable) for o in converted.objects if o.unreadable},
        list(dict.fromkeys(skipped(level, arrival) for level in converted.arrivals)),
        frozenset(query for each in converted.objects for query in each.vetted_queries),
    )


def _node(contract: Node, converted: Converted) -> Node:
    node = node_of(converted.definition, contract.line_of(converted.part.path))
    for place, origin in enumerate(converted.origins):
        entries = node.children["assertions"]
        entries.children[place] = node_of(entries.value[place], contract.line_of(origin.path))
    return node


def _anchored(source: str, roots: Sequence[Path]) -> str:
    """Contracts differ on where a path starts, so it is the root under which most of it exists.

    The first root is the contract's folder. A table that is yet to be written is seldom inside that.
    """
    if not roots or source in (FROM_ASSET, ELSEWHERE) or re.match(r"\w\w+://|[/~]|\$\{", source):
        return source

    def missing_steps(root: Path) -> int:
        path = Path(os.path.normpath(Path(glob.escape(str(root))) / source))
        return next(n for n, each in enumerate((path, *path.parents)) if any(glob.iglob(str(each), recursive=True)))  # noqa: PTH207

    is_there = source.startswith("..") or not missing_steps(roots[0])
    root = min(roots if is_there else (*roots[1:], roots[0]), key=missing_steps)
    return os.path.relpath(root / source, roots[0])
