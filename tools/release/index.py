"""Writes the krew manifest and the checksums for a folder of archives and wheels, of one platform or of several."""

import argparse
import hashlib
import re
from pathlib import Path

MANIFEST = """\
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: provsim
spec:
  version: v{version}
  homepage: {home}
  shortDescription: Simulate node provisioning on AWS, offline
  description: |
    Predicts what Karpenter or Cluster Autoscaler would do with the cluster
    of the current context, explains Pending pods, and rehearses changes.
    It only reads the cluster.
  platforms:
"""

PLATFORM = """\
    - selector:
        matchLabels: {{os: {system}, arch: {architecture}}}
      uri: {home}/releases/download/v{version}/{name}
      sha256: "{digest}"
      bin: bin/kubectl-provsim
"""


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def krew_manifest(archives: list[Path], version: str, repository: str) -> str:
    home = f"https://github.com/{repository}"
    text = MANIFEST.format(version=version, home=home)
    for path in archives:
        _, system, architecture = path.name.removesuffix(".tar.gz").split("-")
        text += PLATFORM.format(
            system=system, architecture=architecture, home=home, version=version, name=path.name, digest=sha256(path)
        )
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repository", default="", help="the one on GitHub that publishes the files, as OWNER/NAME")
    parser.add_argument("--tag", help="fail unless the files are of this version, such as v1.2.3")
    arguments = parser.parse_args()
    folder: Path = arguments.folder

    archives = sorted(folder.glob("provsim-*-*.tar.gz"))
    wheels = sorted(folder.glob("provsim-*.whl"))
    versions = {path.name.split("-")[1] for path in wheels}
    if not archives or len(versions) != 1:
        parser.error(f"{folder} must hold the archives and wheels of one version")
    (version,) = versions
    if arguments.tag not in (None, f"v{version}"):
        parser.error(f"the tag is {arguments.tag}, but CMakeLists.txt gives the version {version}")
    if not re.fullmatch(r"([\w.-]+/[\w.-]+)?", arguments.repository):
        parser.error(f'"{arguments.repository}" is not a repository; write OWNER/NAME')
    if not arguments.repository:
        print("REPOSITORY is not set, so the krew manifest's addresses have the placeholder OWNER/provsim.")

    manifest = folder / "provsim.yaml"
    manifest.write_text(krew_manifest(archives, version, arguments.repository or "OWNER/provsim"))
    sums = "".join(f"{sha256(path)}  {path.name}\n" for path in [*archives, *wheels, manifest])
    (folder / "SHA256SUMS").write_text(sums)
    print(sums, end="")


if __name__ == "__main__":
    main()
