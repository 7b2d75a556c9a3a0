import json
from statistics import mean, stdev

import pytest
from engines import ROOT, require

from slabwork import scaling
from slabwork.backends import Local
from slabwork.dsl.pool import available_cores
from slabwork.stages.ingest import read

NOTES = ROOT / "examples" / "notes"


def test_a_study_of_lsa_covers_every_stage_and_method(slabwork, tmp_path):
    require("processes")
    pytest.importorskip("matplotlib")
    options = "--backend", "processes", "--partition", "runs,bytes", "--plot", tmp_path / "scaling.png", "--json"
    rows = list(map(json.loads, slabwork("scale", NOTES, "--workers", "1,2", *options).stdout.splitlines()))
    assert {(row["mode"], row["workers"], row["documents"]) for row in rows} == {
        ("strong", 1, 12), ("strong", 2, 12), ("weak", 1, 6), ("weak", 2, 12),
    }  # fmt: skip
    two = {(row["stage"], row["method"]): row for row in rows if (row["mode"], row["workers"]) == ("strong", 2)}
    stages = [stage for stage, _ in two]
    assert [stages.count(name) for name in ("documents", "BuildDictionary", "CountTerms", "LogEntropy")] == [2, 5, 2, 4]
    assert {"documents/Tokenize", "TruncatedSvd"} <= set(stages)
    total, parts = two["total", ""], [row for row in two.values() if row["chosen"] and row["bytes_sent"]][:-1]
    assert total["seconds"] == pytest.approx(sum(row["seconds"] for row in parts))
    assert total["bytes_sent"][1] == pytest.approx(sum(row["bytes_sent"][1] for row in parts), abs=5)
    assert (total["runs"], len(total["peak_bytes"])) == (3, 2)
    assert all(10e6 < peak < 2e9 for peak in total["peak_bytes"])
    assert two["CountTerms", "global"]["driver_bytes_sent"] > two["CountTerms", "cached"]["driver_bytes_sent"]
    assert (tmp_path / "scaling.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_says_when_there_are_more_workers_than_cores(slabwork):
    many = available_cores() + 1
    done = slabwork("scale", NOTES, "--pipeline", "sla", "--workers", f"1,{many}", "--documents", "2,4", "--runs", 2)
    assert f"more workers ({many}) than cores ({many - 1})" in done.stderr
    for expected in (f"{many} > {many - 1} cores", "documents/FindCredits", "Weak scaling on local, 4 documents", "±"):
        assert expected in done.stdout


def test_a_pipeline_of_your_own_runs_on_as_many_documents_as_are_asked_for(slabwork, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from slabwork import Slab, annotator\n"
        "@annotator\n"
        "def noted(slab: Slab[str]) -> Slab[str]:\n"
        "    print(slab.id, file=open('seen', 'a'), flush=True)\n"
        "    return slab\n"
    )
    options = "--pipeline", "mine:noted", "--workers", 1, "--documents", 2, "--runs", 1
    assert "documents/noted" in slabwork("scale", NOTES, *options, cwd=tmp_path).stdout
    assert (tmp_path / "seen").read_text().split() == ["backups.txt", "compost.txt"] * 2


@pytest.mark.parametrize(
    ("option", "value", "status", "message"),
    [
        ("--documents", 99, 1, "the input has 12"),
        ("--workers", "1,0", 2, "at least 1"),
        ("--pipeline", "lda", 2, "Use lsa, sla"),
        ("--partition", "size", 2, "on-demand"),
    ],
)
def test_wrong_options(slabwork, option, value, status, message):
    assert message in slabwork("scale", NOTES, option, value, status=status).stderr


def test_mean_standard_error_and_speedup_leave_out_the_first_run(monkeypatch):
    times = iter([99, 4.0, 5.0, 9.0, 99, 2.0, 2.0, 2.0])
    clock = iter(moment for seconds in times for moment in (0, seconds))
    monkeypatch.setitem(scaling.trial.__globals__, "perf_counter", lambda: next(clock))
    chain = scaling.workload("text")
    results = scaling.study(chain, lambda on: read(NOTES, backend=on), Local, workers=[1, 2], modes=["strong"])
    one, two = (result for result in results if result.stage == scaling.TOTAL)
    assert (one.seconds, one.standard_error) == pytest.approx((mean([4, 5, 9]), stdev([4, 5, 9]) / 3**0.5))
    assert (two.speedup, two.efficiency) == (3, 1.5)
