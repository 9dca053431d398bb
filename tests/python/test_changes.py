"""No harmful change of the table passes review, and no harmless one fails."""

import sys

import pytest
from conftest import ROOT

import provsim

sys.path.insert(0, str(ROOT / "bench/fidelity"))
from changes import read_changes, write_sides

CHANGES = read_changes()
pytestmark = pytest.mark.filterwarnings("ignore::provsim.InputWarning")


def test_half_of_the_table_is_harmless():
    assert len(CHANGES) >= 30
    assert 2 * sum("fails" in each for each in CHANGES) == len(CHANGES)


@pytest.mark.parametrize("has_cluster", [True, False], ids=["on a recording", "without a cluster"])
@pytest.mark.parametrize("change", CHANGES, ids=lambda each: each["name"])
def test_the_verdict_on_a_change(change, has_cluster, tmp_path):
    base, head = write_sides(change, tmp_path)
    if has_cluster:
        provsim.replay(base, duration="2h", final_snapshot="cluster.json", seed=7)
    review = provsim.review(*["cluster.json"] * has_cluster, base=base, head=head)
    found = {(each.severity, each.rule) for each in review.findings.itertuples()}
    assert review.ok == ("fails" not in change), review.findings.message.tolist()
    assert review.summary["verdict"] == ("pass" if review.ok else "fail")
    if "fails" in change:
        assert ("error", change["fails"]) in found
    if "warns" in change:
        assert ("warning", change["warns"]) in found
    edited = {each[0] for each in change["edits"]}
    assert {file.rsplit("/", 1)[-1] for file in review.findings.file} <= edited
