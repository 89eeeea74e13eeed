import shutil

import pytest

from tests.conftest import ROOT
from tests.packaging.users import LOCKED, new_user, run, tracked_files, uv


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as a commit, so that what is not yet committed is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in tracked_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false"]
    for arguments in (["init"], ["add", "--force", "."], ["commit", "--message=All of it"]):
        run(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    """`uv build` makes the sdist, and the wheel from that."""
    uv("build", "--out-dir", folder := tmp_path_factory.mktemp("dist"), cwd=repository)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def plain_installation(wheel, tmp_path_factory):
    with new_user(tmp_path_factory.mktemp("plain") / "venv") as user:
        user.pip("install", wheel, *LOCKED)
        yield user


@pytest.fixture
def plain_user(plain_installation, tmp_path):
    """Has the wheel with no extra, and an empty folder."""
    plain_installation.folder = tmp_path
    return plain_installation


@pytest.fixture
def user(tmp_path):
    """Has installed nothing yet."""
    with new_user(tmp_path / "venv") as user:
        user.folder = tmp_path / "project"
        user.folder.mkdir()
        yield user
