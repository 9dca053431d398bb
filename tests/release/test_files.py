import base64
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
import yaml  # type: ignore[import-untyped, unused-ignore]
from conftest import RELEASE, ROOT, output_of

sys.path.insert(0, str(ROOT / "tools/release"))
import notices

INDEX = ROOT / "tools/release/index.py"
DAY = "scenarios/keda-day/scenario.yaml"


@pytest.fixture(scope="module")
def wheel() -> Path:
    (path,) = RELEASE.glob("*.whl")
    return path


@pytest.fixture
def bare_root(unpacked: Path, tmp_path: Path) -> Path:
    """It has the program and its inputs, and no library, loader, /etc, /proc or /tmp."""
    shutil.copy(unpacked / "bin/provsim", tmp_path)
    for folder in ("scenarios", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def run_in(root: Path, *words: str) -> subprocess.CompletedProcess[str]:
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    line = ["unshare", *as_root, f"--root={root}", "/provsim", *words]
    return subprocess.run(line, capture_output=True, text=True, env={"PATH": os.defpath})


def copy_time_zones(root: Path) -> None:
    shutil.copytree("/usr/share/zoneinfo", root / "usr/share/zoneinfo", symlinks=True)


@pytest.mark.parametrize(
    "line",
    [
        "predict scenarios/web-scale-out/cluster.yaml --scale shop/web=40 -o json",
        "explain scenarios/stranded-volumes",
        f"replay {DAY} -o json",
        "pack examples/problem.json --packer column-generation -o json",
    ],
    ids=lambda line: line.split()[0],
)
def test_in_a_bare_root_it_answers_as_the_ordinary_build_does(bare_root: Path, line: str) -> None:
    copy_time_zones(bare_root)
    done = run_in(bare_root, *line.split())
    assert done.returncode == 0, done.stderr
    assert done.stdout == output_of(ROOT / "build/provsim", *line.split(), cwd=ROOT)


def test_without_tzdata_it_names_what_is_missing(bare_root: Path) -> None:
    done = run_in(bare_root, "replay", DAY)
    assert done.returncode == 2
    assert "tzdata" in done.stderr


def test_it_reads_gzip_and_reports_broken_json(bare_root: Path) -> None:
    dump = output_of(bare_root / "provsim", "record", ROOT / "scenarios/web-scale-out/cluster.yaml")
    (bare_root / "whole.json").write_text(dump)
    (bare_root / "cut.json").write_text(dump[: len(dump) // 2])
    output_of("gzip", bare_root / "whole.json")
    assert "summary" in json.loads(run_in(bare_root, "predict", "whole.json.gz", "-o", "json").stdout)
    broken = run_in(bare_root, "predict", "cut.json")
    assert broken.returncode == 2
    assert "cut.json" in broken.stderr


@pytest.mark.parametrize(("user_data", "is_valid"), [("[settings.kubernetes]", True), ("[settings.kubernetes", False)])
def test_it_reads_toml(bare_root: Path, user_data: str, is_valid: bool) -> None:
    encoded = base64.b64encode(user_data.encode()).decode()
    template = {"LaunchTemplateId": "lt-1", "VersionNumber": 1}
    version = template | {"LaunchTemplateData": {"InstanceType": "m5.large", "UserData": encoded}}
    group = {"AutoScalingGroupName": "workers", "MinSize": 0, "MaxSize": 1, "DesiredCapacity": 0}
    group |= {"AvailabilityZones": ["us-east-1a"], "LaunchTemplate": template | {"Version": "1"}}
    (bare_root / "groups.json").write_text(json.dumps({"AutoScalingGroups": [group]}))
    (bare_root / "versions.json").write_text(json.dumps({"LaunchTemplateVersions": [version]}))
    done = run_in(bare_root, "predict", "groups.json", "versions.json")
    assert done.returncode == 0, done.stderr
    assert ("not valid TOML" not in done.stderr) == is_valid


def test_the_kubectl_plugin_runs_through_a_link_as_krew_makes_it(unpacked: Path, tmp_path: Path) -> None:
    (entry,) = yaml.safe_load((RELEASE / "provsim.yaml").read_text())["spec"]["platforms"]
    (tmp_path / "kubectl-provsim").symlink_to(unpacked / entry["bin"])
    assert output_of(tmp_path / "kubectl-provsim", "--version").startswith("provsim ")


def test_the_notices_cover_what_is_linked_in(unpacked: Path) -> None:
    text = (unpacked / "share/doc/provsim/NOTICES").read_text()
    for source in ("abseil", "clp", "coinutils", "eigen3", "fmtlib", "glibc", "libyaml", "re2", "simdjson", "zlib"):
        assert f"\nDebian's {source} " in text
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in text
    assert "Eclipse Public License" in text
    assert (unpacked / "share/doc/provsim/LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_the_notices_of_a_conda_environment_are_those_of_the_bundled_libraries(tmp_path: Path) -> None:
    for folder in ("conda-meta", "lib"):
        (tmp_path / folder).mkdir()
    for name in ("openblas", "unused", "eigen"):
        (tmp_path / name / "info/licenses").mkdir(parents=True)
        (tmp_path / name / "info/licenses/COPYING").write_text(f"the terms of {name}")
        package = {"name": name, "version": "1", "license": "MIT", "url": "", "files": [f"lib/lib{name}.dylib"]}
        package["extracted_package_dir"] = str(tmp_path / name)
        (tmp_path / f"conda-meta/{name}.json").write_text(json.dumps(package))
    (tmp_path / "lib/libblas.dylib").symlink_to("libopenblas.dylib")
    text = notices.of_conda(tmp_path, ["libblas.dylib"])
    assert "the terms of openblas" in text
    assert "the terms of eigen" in text
    assert "unused" not in text
    with pytest.raises(SystemExit, match="libstray"):
        notices.of_conda(tmp_path, ["libstray.dylib"])


def test_the_wheel_holds_the_files_of_the_archive(wheel: Path, unpacked: Path) -> None:
    with zipfile.ZipFile(wheel) as content:
        for name in ("bin/provsim", "bin/kubectl-provsim", "share/doc/provsim/NOTICES"):
            assert content.read(f"provsim/{name}") == (unpacked / name).read_bytes()


def test_the_wheel_is_as_portable_as_its_tags_say(wheel: Path, unpacked: Path) -> None:
    assert f"manylinux_2_17_{platform.machine()}" in wheel.name
    headers = output_of("readelf", "--program-headers", "--dynamic", unpacked / "bin/provsim")
    assert "LOAD" in headers
    assert "INTERP" not in headers
    assert "NEEDED" not in headers


def test_the_wheel_runs_in_a_fresh_environment(wheel: Path, tmp_path: Path) -> None:
    venv.create(tmp_path)
    python = tmp_path / "bin/python"
    output_of(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    incident = ROOT / "scenarios/stranded-volumes"
    assert "Pending" in output_of(tmp_path / "bin/provsim", "explain", incident, env={})
    assert output_of(tmp_path / "bin/kubectl-provsim", "--version").startswith(f"provsim {wheel.name.split('-')[1]},")
    code = "import sys, provsim; print(provsim.explain(sys.argv[1]).summary['pendingPods'])"
    assert int(output_of(python, "-c", code, incident, cwd=tmp_path, env={})) > 0


def test_the_checksums_cover_every_file() -> None:
    checked = output_of("sha256sum", "--check", "SHA256SUMS", cwd=RELEASE).splitlines()
    assert set(checked) == {f"{path.name}: OK" for path in RELEASE.iterdir() if path.name != "SHA256SUMS"}


def test_the_krew_manifest_has_every_platform_of_the_folder(tmp_path: Path) -> None:
    for name in ("provsim-linux-amd64.tar.gz", "provsim-darwin-arm64.tar.gz", "provsim-1.2.3-py3-none-any.whl"):
        (tmp_path / name).write_text(name)
    output_of(sys.executable, INDEX, tmp_path, "--repository", "OWNER/fork", "--tag", "v1.2.3")
    spec = yaml.safe_load((tmp_path / "provsim.yaml").read_text())["spec"]
    assert spec["version"] == "v1.2.3"
    mac, linux = spec["platforms"]
    assert mac["selector"]["matchLabels"] == {"os": "darwin", "arch": "arm64"}
    assert linux["uri"] == "https://github.com/OWNER/fork/releases/download/v1.2.3/provsim-linux-amd64.tar.gz"
    assert linux["sha256"] == hashlib.sha256(b"provsim-linux-amd64.tar.gz").hexdigest()


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--tag", "v99.0.0"], "the tag is v99.0.0"), (["--repository", "provsim"], "write OWNER/NAME")],
)
def test_a_wrong_tag_or_repository_stops_the_release(tmp_path: Path, flags: list[str], message: str) -> None:
    for path in RELEASE.glob("provsim-*"):
        (tmp_path / path.name).touch()
    done = subprocess.run([sys.executable, INDEX, tmp_path, *flags], capture_output=True, text=True)
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "SHA256SUMS").exists()
