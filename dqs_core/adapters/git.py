"""Reads a folder as it was at a git revision. It changes nothing in the repository."""

import os
import subprocess
from pathlib import Path

from dqs_core.domain.errors import UsageError

_DEFINITION_ENDINGS = (".yaml", ".yml", ".json", ".py")
_LINK = "120000"


def copy_at(folder: Path, revision: str, target: Path) -> None:
    """Copies its definition files into `target`. A folder that was not there yet leaves that empty."""
    inside = next(each for each in (folder, *folder.parents) if each.is_dir())
    _git(inside, "rev-parse", "--git-dir", remedy=f"{folder} is in no git repository; run this in a checkout")
    unknown = f"git knows no revision {revision!r}; name a branch, tag or commit, and fetch it if the clone is shallow"
    commit = _git(
        inside, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", remedy=unknown
    )
    listing = _git(inside, "ls-tree", "-r", "-z", commit.decode().strip(), "--", f"./{os.path.relpath(folder, inside)}")
    target.mkdir(parents=True, exist_ok=True)
    for entry in filter(None, os.fsdecode(listing).split("\0")):
        (mode, kind, blob), name = entry.partition("\t")[0].split(), entry.partition("\t")[2]
        path = target / (inside / name).relative_to(folder)
        if mode == _LINK or kind != "blob":
            raise UsageError(f"{name} is a link or a submodule at {revision}; compare the folder that it leads to")
        if name.lower().endswith(_DEFINITION_ENDINGS):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_git(inside, "cat-file", "blob", blob))


def _git(folder: Path, *arguments: str, remedy: str | None = None) -> bytes:
    try:
        done = subprocess.run(["git", "--literal-pathspecs", *arguments], cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise UsageError(f"git cannot be run ({error.strerror}); install it") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(f"{remedy or 'git failed'}{f' ({cause})' if cause else ''}")
    return done.stdout
