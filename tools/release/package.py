"""Packs the program of a build into this platform's archive and wheel. `make release` runs it."""

import argparse
import gzip
import os
import platform
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import notices

ROOT = Path(__file__).resolve().parents[2]
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
DOCUMENTS = "share/doc/provsim"


def install(build: Path, component: str, tree: Path, *flags: str) -> None:
    words = ["cmake", "--install", str(build), "--component", component, "--prefix", str(tree), *flags]
    subprocess.run(words, stdout=subprocess.DEVNULL, check=True)


def stage_linux(build: Path, tree: Path) -> tuple[str, list[str]]:
    """Returns the libraries' notices and the wheel's platforms. The program needs no C library, so any will do."""
    install(build, "static", tree, "--strip")
    platforms = [f"{system}_{platform.machine()}" for system in ("manylinux2014", "manylinux_2_17", "musllinux_1_1")]
    return notices.of_debian((build / "static/provsim.map").read_text()), platforms


def stage_macos(build: Path, tree: Path) -> tuple[str, list[str]]:
    """Like `stage_linux`. conda-forge's libraries find each other through @rpath, so copies of them work anywhere."""
    prefix = os.environ.get("CONDA_PREFIX")
    oldest = os.environ.get("MACOSX_DEPLOYMENT_TARGET")
    if not prefix or not oldest:
        raise SystemExit("build a release for macOS in the environment of environment.yml; docs/install.md says how")
    install(build, "bundle", tree)
    bundled = [path.name for path in (tree / "lib/provsim").iterdir()]
    return notices.of_conda(Path(prefix), bundled), [f"macosx_{oldest.partition('.')[0]}_0_{platform.machine()}"]


def add_documents(tree: Path, library_notices: str) -> None:
    folder = tree / DOCUMENTS
    folder.mkdir(parents=True)
    (folder / "LICENSE").write_text((ROOT / "LICENSE").read_text())
    catalog = notices.section("The sources of the embedded data", (ROOT / "libsim/data/README.md").read_text())
    (folder / "NOTICES").write_text(library_notices + catalog)


def write_archive(tree: Path, archive: Path) -> None:
    """It has no entries for folders, so unpacking it in /usr/local leaves their owners and modes alone."""
    with (
        gzip.GzipFile(archive, "wb", compresslevel=6, mtime=0) as stream,
        tarfile.TarFile(mode="w", fileobj=stream) as tar,
    ):
        for path in sorted(each for each in tree.rglob("*") if each.is_file()):
            status = path.stat()
            entry = tarfile.TarInfo(str(path.relative_to(tree)))
            entry.size = status.st_size
            entry.mtime = int(os.environ.get("SOURCE_DATE_EPOCH", status.st_mtime))
            entry.mode = 0o755 if path.parent.name == "bin" else 0o644
            with path.open("rb") as content:
                tar.addfile(entry, content)


def write_wheel(tree: Path, platforms: list[str], out: Path) -> None:
    settings = [
        "wheel.cmake=false",
        "wheel.platlib=true",
        "wheel.tags=" + ";".join(f"py3-none-{each}" for each in platforms),
        f"wheel.force-include.{tree}=provsim",
    ]
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
    flags = ["--no-deps", "--no-build-isolation", *(f"--config-settings={each}" for each in settings)]
    subprocess.run([*pip, "wheel", *flags, "--wheel-dir", str(out), str(ROOT)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    if platform.machine() not in ARCHITECTURES:
        raise SystemExit(f"there are releases for x86-64 and arm64, but not for {platform.machine()}")
    stage = stage_macos if sys.platform == "darwin" else stage_linux
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        library_notices, platforms = stage(arguments.build, tree)
        add_documents(tree, library_notices)
        write_archive(tree, arguments.out / f"provsim-{sys.platform}-{ARCHITECTURES[platform.machine()]}.tar.gz")
        write_wheel(tree, platforms, arguments.out)


if __name__ == "__main__":
    main()
