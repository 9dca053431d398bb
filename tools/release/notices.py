"""Collects the licences of the libraries in a release from the packages that they came from."""

import json
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

RULE = "=" * 100

# These leave no trace in the linker's map, or are no files of a bundle: they are headers, or are compiled from source.
DEBIAN_COMPILED_IN = (
    "libeigen3-dev",
    "libfmt-dev",
    "libjs-dygraphs",
    "libsimdjson-dev",
    "libtomlplusplus-dev",
    "nlohmann-json3-dev",
)
CONDA_COMPILED_IN = ("eigen", "libboost-headers", "nlohmann_json", "tomlplusplus")


def section(title: str, text: str) -> str:
    return f"{RULE}\n{title}\n{RULE}\n\n{text.strip()}\n\n"


def dpkg_query(*words: str) -> str:
    return subprocess.run(["dpkg-query", *words], stdout=subprocess.PIPE, text=True, check=True).stdout


def linked_archives(link_map: str) -> set[Path]:
    """The system's archives from which the linker took a member. The project's own have relative paths."""
    return {Path(path).resolve() for path in re.findall(r"^(/\S+\.a)\(", link_map, re.MULTILINE)}


def of_debian(link_map: str) -> str:
    owners = dpkg_query("--search", *map(str, linked_archives(link_map)))
    packages = {line.partition(": ")[0] for line in owners.splitlines()} | set(DEBIAN_COMPILED_IN)
    listing = dpkg_query("--show", "--showformat=${source:Package} ${source:Version}\t${Package}\n", *packages)
    package_of_source = dict(line.split("\t") for line in sorted(listing.splitlines()))
    text = "".join(
        section(f"Debian's {source}", Path("/usr/share/doc", package, "copyright").read_text())
        for source, package in package_of_source.items()
    )
    cited = sorted(set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)))
    return (
        "provsim holds code of the Debian packages below. `apt-get source NAME=VERSION` fetches the source of each,\n"
        "and https://snapshot.debian.org keeps old versions. To link provsim with a changed library, install that\n"
        "library and run `make release` in provsim's source.\n\n"
        + text
        + "".join(section(path, Path(path).read_text()) for path in cited if Path(path).is_file())
    )


def of_conda(prefix: Path, bundled: Iterable[str]) -> str:
    """`bundled` are the names of libraries that were copied from the environment at `prefix`."""
    libraries = {(prefix / "lib" / name).resolve() for name in bundled}
    unclaimed = set(libraries)
    text = "provsim holds code of the conda-forge packages below. The recipe in each package names its source.\n\n"
    for path in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(path.read_text())
        files = {prefix.resolve() / name for name in package["files"]}
        if package["name"] not in CONDA_COMPILED_IN and not files & libraries:
            continue
        unclaimed -= files
        licences = sorted(Path(package["extracted_package_dir"], "info/licenses").rglob("*"))
        body = "\n\n".join(each.read_text(errors="replace") for each in licences if each.is_file())
        text += section(f"{package['name']} {package['version']} ({package['license']})", f"{package['url']}\n\n{body}")
    if unclaimed:
        raise SystemExit(f"no package of {prefix} has {min(unclaimed)}, so its licence is not known")
    return text + section(
        "dygraphs, from npm", (Path(__file__).parents[2] / "node_modules/dygraphs/LICENSE.txt").read_text()
    )
