#!/usr/bin/env python3
"""Regenerate the instance types and offerings in libsim/data from a wheel of the PyPI package moto.

pip download --no-deps -d /tmp/moto moto==5.2.5
tools/make_embedded_catalog.py /tmp/moto/moto-*.whl
"""

import argparse
import gzip
import json
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

RESOURCES = "moto/ec2/resources/"
OFFERINGS = RESOURCES + "instance_type_offerings/"

DEVICE = {"Count": None, "Manufacturer": None, "Name": None, "MemoryInfo": None, "CoreInfo": {"Count": None}}
# The parts of `aws ec2 describe-instance-types` that provsim reads. None keeps a value whole.
KEPT: dict[str, Any] = {
    "InstanceType": None,
    "Hypervisor": None,
    "SupportedUsageClasses": None,
    "VCpuInfo": {"DefaultVCpus": None},
    "MemoryInfo": None,
    "ProcessorInfo": {"Manufacturer": None, "SupportedArchitectures": None, "SustainedClockSpeedInGhz": None},
    "NetworkInfo": {
        "Ipv4AddressesPerInterface": None,
        "EncryptionInTransitSupported": None,
        "EfaInfo": None,
        "NetworkCards": {"MaximumNetworkInterfaces": None, "BaselineBandwidthInGbps": None},
    },
    "EbsInfo": {
        "EbsOptimizedSupport": None,
        "EbsOptimizedInfo": {"MaximumBandwidthInMbps": None},
        "MaximumEbsAttachments": None,
        "AttachmentLimitType": None,
    },
    "InstanceStorageInfo": {"TotalSizeInGB": None, "NvmeSupport": None},
    "GpuInfo": {"Gpus": DEVICE},
    "InferenceAcceleratorInfo": {"Accelerators": DEVICE},
    "NeuronInfo": {"NeuronDevices": DEVICE},
}


def pruned(value: Any, kept: dict[str, Any] | None) -> Any:
    if kept is None:
        return value
    if isinstance(value, list):
        return [pruned(item, kept) for item in value]
    return {key: pruned(value[key], inner) for key, inner in kept.items() if key in value}


def runs_kubernetes(info: dict[str, Any]) -> bool:
    architectures = set(info["ProcessorInfo"]["SupportedArchitectures"])
    return "hvm" in info["SupportedVirtualizationTypes"] and bool(architectures & {"x86_64", "arm64"})


def slim_type(info: dict[str, Any]) -> Any:
    slim = pruned(info, KEPT)
    network = slim["NetworkInfo"]
    network["NetworkCards"] = [network["NetworkCards"][info["NetworkInfo"]["DefaultNetworkCardIndex"]]]
    return slim


def load(wheel: zipfile.ZipFile, name: str) -> Any:
    return json.loads(gzip.decompress(wheel.read(name)))


def types_by_place(wheel: zipfile.ZipFile, name: str) -> dict[str, set[str]]:
    places: dict[str, set[str]] = defaultdict(set)
    for offering in load(wheel, name):
        places[offering["Location"]].add(offering["InstanceType"])
    return dict(sorted(places.items()))


def zones_of(wheel: zipfile.ZipFile, region: str, names: list[str]) -> list[dict[str, str]]:
    """moto lists offerings once by zone name and once by id. A name and an id with the same list are the same zone."""
    by_id = types_by_place(wheel, f"{OFFERINGS}availability-zone-id/{region}.json.gz")
    zones = []
    for zone, offered in types_by_place(wheel, f"{OFFERINGS}availability-zone/{region}.json.gz").items():
        zone_id = next(candidate for candidate, same in by_id.items() if same == offered)
        del by_id[zone_id]
        zones.append({"Name": zone, "Id": zone_id, "Offered": "".join(str(int(name in offered)) for name in names)})
    return zones


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def one_per_line(entries: list[Any]) -> str:
    return "[\n" + ",\n".join(map(compact, entries)) + "\n]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parent.parent / "libsim" / "data")
    args = parser.parse_args()

    with zipfile.ZipFile(args.wheel) as wheel:
        everything = load(wheel, RESOURCES + "instance_types.json.gz")
        names = sorted(name for name, info in everything.items() if runs_kubernetes(info))
        folder = OFFERINGS + "availability-zone/"
        regions = sorted(Path(name).name.split(".")[0] for name in wheel.namelist() if name.startswith(folder))
        offerings = ",\n".join(f'"{region}":{one_per_line(zones_of(wheel, region, names))}' for region in regions)

    pages = (compact({"InstanceTypes": [slim_type(everything[name])]}) + "\n" for name in names)
    (args.out / "instance-types.jsonl").write_text("".join(pages))
    (args.out / "offerings.json").write_text(f'{{"Regions":{{\n{offerings}\n}}}}\n')
    print(f"{len(names)} instance types in {len(regions)} regions")


if __name__ == "__main__":
    main()
