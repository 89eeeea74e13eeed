"""Loads definitions from YAML files, or takes them from Python."""

from dqs_core.adapters.definitions.loader import DefinitionFolder, dataset_in, define

__all__ = ["DefinitionFolder", "dataset_in", "define"]
