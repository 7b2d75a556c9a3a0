"""The public SLAs. The credits and deadlines here were worked out from the documents' text, by a model."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from slabwork import each
from slabwork.stages.ingest import read
from slabwork.stages.sla import Agreement, Fact, Outage, credit_for_uptime, credits_for_outages, extractor


@pytest.fixture(scope="module")
def slabs(shared):
    return list(each(extractor())(read(shared / "data" / "sla" / "docs")).content)


@pytest.fixture(scope="module")
def agreements(slabs):
    return {slab.id: Agreement.of(slab) for slab in slabs}


def test_the_score(shared, agreements):
    command = [sys.executable, shared / "tools" / "score_sla.py", shared / "data" / "sla" / "labels.json"]
    lines = "\n".join(json.dumps(agreement.to_json()) for agreement in agreements.values())
    words = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout.split()
    scores = dict(zip(words[::2], map(float, words[1::2]), strict=True))
    assert scores["mean"] >= 0.97
    assert scores["credits"] >= 0.97


def test_every_fact_quotes_its_span(slabs):
    for slab in slabs:
        assert all(fact.quote == " ".join(slab.text(fact).split()) != "" for fact in slab[Fact])


# Document, plan, uptime in April 2026, then the credit and the deadline. None is "cannot tell".
BY_UPTIME = [
    ("bonterms--standard.pdf", None, "99.89", "5%", "2026-05-30"),
    ("bonterms--standard.pdf", None, "99.9", "0%", None),
    ("bonterms--standard.pdf", None, "98.995", None, "2026-05-30"),
    ("bonterms--standard.pdf", None, "95", "35%", "2026-05-30"),
    ("bullettrain--feature-flags.html", None, "99", "10%", "2026-06-30"),
    ("bullettrain--feature-flags.html", None, "98.99", "30%", "2026-06-30"),
    ("catalyze--paas.md", None, "92", "0.5 months", "2026-05-30"),
    ("cdn77--cdn.txt", None, "99.8", "25%", None),
    ("cdn77--cdn.txt", None, "96", None, None),
    ("cdn77--cdn.txt", None, "95.5", "100%", None),
    ("cryptlex--licensing.md", None, "98", "20%", "2026-06-30"),
    ("github--enterprise.md", None, "99.5", None, None),
    ("google--vertex-ai-search-commerce.txt", None, "95", "25%", "2026-05-30"),
    ("ibm--cloud-platform.md", "other environments", "99.5", "10%", "2026-06-29"),
    ("ibm--cloud-platform.md", "high availability", "99.5", "25%", "2026-06-29"),
    ("microsoft--azure-api-for-fhir.md", None, "98", "25%", "2026-06-30"),
    ("proton--terms-with-sla.md", None, "99.94", "10%", None),
    ("safespring--cloud.pdf", "Backup", "99.92", "0%", None),
    ("safespring--cloud.pdf", "Object Storage", "99.92", "10%", "2026-05-30"),
    ("safespring--cloud.md", "network", "99.98", "10%", "2026-05-30"),
    ("safespring--cloud.md", None, "99.92", None, "2026-05-30"),
    ("sailpoint--saas.txt", None, "97", "30%", None),
    ("tencent--cos.md", "low frequency", "98.5", "20%", "2026-06-29"),
    ("tencent--cos.md", "standard", "98.5", "50%", "2026-06-29"),
    ("tencent--cvm.md", "single instance", "99.98", "0%", None),
    ("tencent--cvm.md", "across availability zones", "99.98", "10%", "2026-06-29"),
    ("tigris--object-storage.md", "Standard", "97", "20%", "2026-05-30"),
    ("tigris--object-storage.md", "Infrequent Access", "97", "15%", "2026-05-30"),
    ("wobscale--colocation.md", None, "50", "100%", None),
]
# As above, with the minutes of outages that begin at noon on 6 April 2026 and the days after.
BY_OUTAGES = [
    ("berget--ai.html", None, [5, 43.2], "5%", "2026-04-22"),
    ("berget--ai.html", None, [1000], "100%", "2026-04-22"),
    ("cryptlex--licensing.md", None, [30, 20], "10%", "2026-06-30"),
    ("fortrabbit--hosting.md", None, [432], "1%", "2026-05-10"),
    ("github--enterprise.md", None, [600], None, None),
    ("google--vertex-ai-search-commerce.txt", None, [9, 9, 9, 9, 9, 9], "0%", None),
    ("google--vertex-ai-search-commerce.txt", None, [10, 40], "10%", "2026-05-30"),
    ("microsoft--azure-api-for-fhir.md", None, [600], None, None),
    ("safespring--cloud.md", "Compute", [4, 4], "0%", None),
    ("sailpoint--saas.txt", None, [500], "20%", "2026-04-13"),
    ("tencent--cos.md", "standard", [600], None, None),
    ("tencent--direct-connect.md", None, [22], "10%", "2026-06-29"),
    ("vultr--cloud.html", None, [60], "48 hours", None),
    ("vultr--cloud.html", None, [9.5], None, None),
]


def answer(owed):
    return owed.credit and str(owed.credit), owed.deadline and str(owed.deadline)


@pytest.mark.parametrize(("source", "plan", "uptime", "credit", "deadline"), BY_UPTIME)
def test_credit_for_an_uptime(agreements, source, plan, uptime, credit, deadline):
    found = answer(credit_for_uptime(agreements[source], uptime, plan=plan, period="2026-04"))
    assert found == (credit, deadline)


@pytest.mark.parametrize(("source", "plan", "spells", "credit", "deadline"), BY_OUTAGES)
def test_credit_for_outages(agreements, source, plan, spells, credit, deadline):
    starts = (datetime(2026, 4, 6 + day, 12, tzinfo=UTC) for day in range(len(spells)))
    log = [Outage(start, start + timedelta(minutes=length)) for start, length in zip(starts, spells, strict=True)]
    (owed,) = credits_for_outages(agreements[source], log, plan=plan)
    assert answer(owed) == (credit, deadline)
