"""What the functions take."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

Json: TypeAlias = dict[str, Any]
File: TypeAlias = str | os.PathLike[str]


class HasData(Protocol):
    """A result, which `check` and `diff` take in place of its file."""

    data: Json


Input: TypeAlias = File | Mapping[str, Any] | HasData | Sequence["Input"]
"""A file or folder, an object as a dict, or a list of those."""

Packer: TypeAlias = Callable[[Json], Sequence[Mapping[str, Any]]]
"""Gets a problem as a dict, and returns its bins, each like `{"type": 0, "items": [0, 0, 2]}`."""

Paths: TypeAlias = File | Sequence[File]
Words: TypeAlias = str | Sequence[str]


class Options(TypedDict, total=False):
    """The commands' flags, with underscores for dashes. A list repeats a flag, and a dict gives `KEY=VALUE` pairs."""

    # The cluster
    live: bool
    context: str
    kubeconfig: File
    var: Words | Mapping[str, str | int]
    chart: Words | Mapping[str, File]
    catalog: File
    region: str
    discount: Words | Mapping[str, str]
    scale: Words | Mapping[str, int | str]
    patch: Input
    delete: Words
    skip: Words
    unavailable: Words
    autoscaler: Words
    rounds: int
    now: str
    # Searches
    packer: str | Packer | Sequence[str | Packer]
    effort: int
    time_limit: float
    seed: int
    threads: int
    timing: bool
    # Karpenter
    preference_policy: Literal["Respect", "Ignore"]
    min_values_policy: Literal["Strict", "BestEffort"]
    feature_gates: str
    vm_memory_overhead_percent: float
    reserved_enis: int
    batch_idle_duration: str
    batch_max_duration: str
    # Cluster Autoscaler
    expander: str
    balance_similar_node_groups: bool
    max_nodes_total: int
    scale_down_utilization_threshold: float
    scale_down_unneeded_time: str
    ignore_daemonsets_utilization: bool
    skip_nodes_with_local_storage: bool
    skip_nodes_with_system_pods: bool
    # Those of single commands
    advice: Literal["auto", "always", "never"]
    fixes: Literal["auto", "always", "never"]
    rebuild: bool
    export_problem: File
    fail_on: Words
    pod: str
    node: str
    workload: Words
    fault: Words
    max_evictions: int
    by: str
    predicted: bool
    duration: str
    seeds: int
    final_snapshot: File
    timeline: Literal["all", "none"]
    with_: Input
    type: Words
    selector: str
    pool: str
    bin_type: Words
    count_nodes: bool
    best_known: File
    anonymize: bool
    watch: str
    interval: str
    update: bool
    junit: File
    policy: File
    allow: Words
    keep: Words
    max: Words | Mapping[str, float]
    min: Words | Mapping[str, float]
    runner: str
    up_to: float
    markdown: File
    sarif: File
    max_increase: Words | Mapping[str, float | str]
