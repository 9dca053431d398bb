"""These tests run on the files of build/release: `make test-release`."""

import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASE = ROOT / "build/release"


def output_of(*words: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True, cwd=cwd, env=env).stdout


@pytest.fixture(scope="session")
def archive() -> Path:
    (path,) = RELEASE.glob("*.tar.gz")
    return path


@pytest.fixture(scope="session")
def unpacked(archive: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("an archive")
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has no filters
        tar.extractall(folder)
    return folder
