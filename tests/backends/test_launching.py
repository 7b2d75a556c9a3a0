"""Commands on each backend, inside and outside a job of the user's own."""

import json
import subprocess
import sys

import numpy as np
import pytest
from engines import ROOT, environment, python, require

from slabwork.backends import BackendError, backend_named
from slabwork.backends.launcher import launch


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """Enough documents and terms for the iterative solver."""
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("rows") / "rows.jsonl"
    texts = [" ".join(f"w{n}" for n in random.zipf(1.3, 30) % 9000) for _ in range(900)]
    path.write_text("".join(json.dumps({"id": f"d{n}", "text": text}) + "\n" for n, text in enumerate(texts)))
    return path


def command(name, *arguments, ranks=3, **variables):
    words = [*python(name, ranks), "-m", "slabwork", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, env=environment(**variables), timeout=200)


def test_a_build_under_mpiexec_prints_and_writes_once_and_agrees_with_threads(rows, tmp_path):
    build = "lsa", "build", rows, "--rank", 5, "--json", "--out"
    local = json.loads(command("local", *build, tmp_path / "local").stdout)
    done = command("mpiexec", *build, tmp_path / "ranks", "--backend", "mpi", "--partition", "bytes")
    assert done.returncode == 0, done.stderr
    assert "Return code" not in done.stderr
    (summary,) = map(json.loads, done.stdout.splitlines())
    assert (summary["terms"], summary["documents"], summary["solver"]) == (local["terms"], 900, local["solver"])
    np.testing.assert_allclose(summary["singular_values"], local["singular_values"], rtol=1e-4)


def test_wrong_usage_under_mpiexec_is_told_once(rows):
    done = command("mpiexec", "text", rows, "--backend", "mpi", "--no-such-option")
    assert done.returncode == 2
    assert done.stderr.count("unrecognized arguments") == 1


def test_a_job_that_names_no_backend_is_refused(rows):
    done = command("local", "text", rows, SLURM_STEP_NUM_TASKS="4", SLURM_PROCID="0")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Add --backend mpi" in done.stderr


def test_a_launcher_of_another_mpi_library_is_refused(rows):
    require("mpi")
    done = command("local", "text", rows, "--backend", "mpi", SLURM_STEP_NUM_TASKS="4", SLURM_PROCID="0")
    assert (done.returncode, done.stdout) == (1, "")
    assert "started 4 tasks, but MPI's size is 1" in done.stderr


def test_a_job_runs_one_backend_after_another_on_some_or_all_of_its_ranks():
    script = """if True:
        import os, numpy as np
        from slabwork.backends import Mpi
        large = np.arange(100_000)
        def total(number, peers):
            peers.sum(own := large * (number + 1))
            return int(own[1])
        for workers in (1, 2, None):
            with Mpi(workers) as backend:
                numbers = backend.scatter(range(backend.workers))
                print(backend.together(total, numbers), len(set(backend.collect(lambda _: os.getpid(), numbers))))
    """
    done = subprocess.run([*python("mpiexec", 4), "-c", script], capture_output=True, text=True, env=environment())
    assert (done.stdout, done.returncode) == ("[1] 1\n[3, 3] 2\n[10, 10, 10, 10] 4\n", 0), done.stderr


def test_spark_with_separate_executors(tmp_path):
    script = """if True:
        import os
        from pyspark.sql import SparkSession
        from slabwork import *
        from slabwork.backends import Spark, layer_frame, read_frame
        from slabwork.backends.spark_session import LOCAL_SETTINGS, end_session
        from slabwork.stages.lsa import *
        from slabwork.stages.text import MakeTerms, Tokenize

        class Abbreviation(Span):
            long_form: Span

        @annotator
        def find(slab: Slab[str]) -> Slab[str, Abbreviation]:
            return slab.add(Abbreviation, [Abbreviation(3, 5, Span(0, 2))] * (len(slab.content) > 2))

        settings = LOCAL_SETTINGS | {"spark.executor.memory": "512m", "spark.driver.memory": "1g"}
        session = SparkSession.builder.master("local-cluster[2,1,512]").config(map=settings).getOrCreate()
        with Spark(2) as backend:
            texts = read_frame(session.sparkContext.parallelize(["ab cd", "ab cd", "ef"], 2), backend=backend)
            assert next(iter(each(find)(texts).content))[Abbreviation][0] == Abbreviation(3, 5, Span(0, 2))
            terms = each(pipeline(Slab[str]) >> Tokenize() >> MakeTerms())
            lsa = terms >> BuildDictionary() >> CountTerms() >> RawCounts() >> TruncatedSvd(normalize=False)
            print(lsa(texts).one(Factors).singular_values.round(6).tolist())
            frame = layer_frame(each(find)(texts).content, Abbreviation)
        print(frame.count(), session.sparkContext._jsc.sc().getExecutorMemoryStatus().size() - 1)
        end_session(session)
    """
    variables = environment(PYSPARK_PYTHON=sys.executable, SPARK_WORKER_DIR=str(tmp_path), PYTHONPATH=str(ROOT))
    done = subprocess.run([*python("spark"), "-c", script], capture_output=True, text=True, env=variables, cwd=tmp_path)
    assert done.stdout == "[2.0, 1.0]\n2 2\n", done.stderr


@pytest.mark.parametrize("name", ["processes", "mpi", "spark"])
def test_a_missing_extra_gives_the_line_to_type(name, monkeypatch):
    monkeypatch.setattr("slabwork.extras.find_spec", lambda _: None)
    with pytest.raises(BackendError, match=rf"(?s){name} extra.*pip install"):
        backend_named(name, 1)


def test_mpiexec_counts_before_the_slurm_job_around_it(monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "1")
    assert launch() is None
    monkeypatch.setenv("PMI_SIZE", "8")
    monkeypatch.setenv("PMI_RANK", "5")
    assert launch() == (8, 5)
