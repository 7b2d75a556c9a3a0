"""What is owed, on every edge and across months, zones and overlaps."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wordings import PROMISE, read

from slabwork import InputError
from slabwork.stages.sla import (
    Agreement,
    Credit,
    Outage,
    credit_for_uptime,
    credits_for_outages,
    extract,
    parse_outages,
    read_outages,
)

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def samples():
    return {agreement.source.split("-")[0]: agreement for agreement in extract(EXAMPLES / "slas")}


def paid(owed):
    return owed.credit and str(owed.credit)


def down(*spells, start=datetime(2026, 4, 6, tzinfo=UTC)):
    """Outages of so many minutes, on following days of a month of 43,200 minutes."""
    return [Outage(start + timedelta(days=n), start + timedelta(days=n, minutes=m)) for n, m in enumerate(spells)]


@pytest.mark.parametrize(
    ("uptime", "credit"),
    [("100", "0%"), ("99.9", "0%"), ("99.8999999999", "10%"), (99.0, "10%"), ("98.9999", "25%"), (95, "25%"),
     ("94,99%", "50%"), (0, "50%")],
)  # fmt: skip
def test_each_edge(samples, uptime, credit):
    owed = credit_for_uptime(samples["norvale"], uptime, plan="standard")
    assert (paid(owed), owed.breached) == (credit, credit != "0%")


def test_an_edge_is_exact_in_minutes(samples):
    answers = [credits_for_outages(samples["norvale"], down(m), plan="Standard")[0] for m in (43.2, 43.21, 432, 432.01)]
    assert [*map(paid, answers)] == ["0%", "10%", "10%", "25%"]


def test_it_asks_for_the_plan_only_where_plans_differ(samples):
    owed = credit_for_uptime(samples["norvale"], "99.5")
    assert (owed.credit, owed.breached, owed.plans) == (None, True, ("Standard", "Premium"))
    assert "Standard; Premium" in owed.reason
    assert paid(credit_for_uptime(samples["norvale"], 100)) == "0%"
    assert paid(credit_for_uptime(samples["norvale"], "99.5", plan="the Premium plan")) == "30%"
    assert "No plan is called 'Free'" in credit_for_uptime(samples["norvale"], 99, plan="Free").reason


def test_nested_tiers_pay_the_highest(samples):
    assert [paid(credit_for_uptime(samples["tarnwick"], u)) for u in (99, 98, 90)] == ["3 days", "7 days", "15 days"]


def test_a_gap_gives_both_neighbours_and_never_zero(samples):
    owed = credit_for_uptime(samples["quillmere"], "99.495")
    assert (owed.breached, owed.credit, [tier.value for tier in owed.neighbours]) == (True, None, [15, 5])
    assert credit_for_uptime(samples["quillmere"], "99.945").credit is None


def test_the_cap_applies_and_is_cited(samples):
    owed = credit_for_uptime(samples["quillmere"], 90, period="2026-Q2")
    assert (paid(owed), owed.deadline) == ("25%", date(2026, 7, 21))
    assert [type(fact).__name__ for fact in owed.clauses] == ["Commitment", "Credit", "CreditCap", "ClaimWindow"]


def test_overlaps_maintenance_and_the_end_of_the_month(samples):
    march, april = credits_for_outages(samples["norvale"], read_outages(EXAMPLES / "outages.csv"), plan="Premium")
    assert (march.downtime_minutes, paid(march), march.deadline) == (80, "30%", date(2026, 4, 30))
    assert (april.downtime_minutes, paid(april), april.deadline) == (20, "10%", date(2026, 5, 30))


def test_periods_begin_in_the_given_zone(samples):
    log = parse_outages("start,end\n2026-03-31T22:30:00Z,2026-03-31T23:30:00Z")
    periods = [credits_for_outages(samples["tarnwick"], log, timezone=z)[0].period for z in ("UTC", "Europe/Oslo")]
    assert periods == ["2026-03", "2026-04"]


def test_the_clocks_changing_add_no_downtime():
    (outage,) = parse_outages("start,end\n2026-03-29 01:30,2026-03-29 03:30", timezone="Europe/Oslo")
    assert outage.minutes == 60
    with pytest.raises(InputError, match=r"Line 2.*clocks changed"):
        parse_outages("start,end\n2026-10-25 02:30,2026-10-25 04:00", timezone="Europe/Oslo")


def test_short_outages_are_judged_whole(samples):
    touching = [*down(3), Outage(down(3)[0].end, down(3)[0].end + timedelta(minutes=2))]
    across = down(6, start=datetime(2026, 4, 30, 23, 57, tzinfo=UTC))
    logs = (down(4.9, 5), touching, across)
    assert [credits_for_outages(samples["norvale"], log)[0].downtime_minutes for log in logs] == [5, 5, 3]


@given(st.lists(st.tuples(st.integers(-200, 600), st.integers(0, 300)), min_size=1, max_size=8))
def test_downtime_is_the_minutes_that_any_outage_covers(samples, spells):
    first = datetime(2026, 4, 1, tzinfo=UTC)
    log = [Outage(first + timedelta(minutes=at), first + timedelta(minutes=at + length)) for at, length in spells]
    covered = {minute for at, length in spells for minute in range(max(at, 0), at + length)}
    (owed,) = credits_for_outages(samples["pellin"], log, period="2026-04")
    assert (owed.downtime_minutes, owed.credit.value) == (len(covered), min(len(covered) // 30 * 5, 50))


@pytest.mark.parametrize(
    ("clause", "spells", "credit"),
    [
        ("We credit 5% for each hour of downtime or part thereof.", [61], "10%"),
        ("We credit 5% for each hour of downtime beyond the first 45 minutes.", [160], "5%"),
        ("We credit 5% for each hour of downtime in excess of the allowed amount.", [163.2], "10%"),
        ("For each full 0.1% that uptime is below 99.9%, we credit 2% of the fee.", [150], "4%"),
        ("We credit 10 times the cost of the downtime.", [432], "10%"),
        ("We credit 10% for each full hour of continuous downtime.", [90, 90], "20%"),
        ("We credit one day of service for each hour of downtime. Credits are capped at 5 days.", [600], "5 days"),
        ("We credit 5% for each hour of continuous downtime, but no more than one such credit per day.", [300], "5%"),
        ("We credit 30% if uptime is below 99%. Credits will not exceed 10% of the annual fee.", [600], "30%"),
        ("| Total downtime | Credit |\n|--|--|\n| Up to 1 hour | 5% |\n| Up to 4 hours | 20% |", [25, 25], "5%"),
        ("| Each outage | Credit |\n|--|--|\n| 30 to 60 minutes | 5% |\n| Over 1 hour | 20% |", [40, 40, 9], "10%"),
        ("| Outage | Credit |\n|--|--|\n| 30 to 60 minutes | 5% |\n| Over 1 hour | 20% |", [40, 40], None),
        ("We credit 10% if uptime is below 99.9%, plus 5% for each hour of downtime.", [120], None),
        ("Credits may be given.", [120], None),
    ],
)
def test_rates_and_tiers_of_downtime(clause, spells, credit):
    (owed,) = credits_for_outages(read(PROMISE + clause), down(*spells))
    assert (owed.breached, paid(owed)) == (True, credit)


def test_a_promise_and_a_tier_that_disagree_give_no_figure():
    agreement = read(f"{PROMISE}| Total downtime | Credit |\n|--|--|\n| Over 15 minutes | 5% |")
    assert [paid(credits_for_outages(agreement, down(length))[0]) for length in (15, 30, 50)] == ["0%", None, "5%"]


def test_an_uptime_needs_its_month_where_the_length_matters(samples):
    assert "Name the period" in credit_for_uptime(samples["pellin"], "99.86").reason
    answers = [credit_for_uptime(samples["pellin"], "99.86", period=month) for month in ("2026-02", "2026-03")]
    assert [*map(paid, answers)] == ["5%", "10%"]


@pytest.mark.parametrize(("timezone", "credit"), [("UTC", "10%"), ("Europe/Paris", "5%")])
def test_an_uptime_is_a_share_of_a_month_that_the_clocks_cut_short(samples, timezone, credit):
    assert paid(credit_for_uptime(samples["pellin"], "99.8655", period="2026-03", timezone=timezone)) == credit


def test_where_the_input_cannot_decide(samples):
    (by_errors,) = credits_for_outages(samples["quillmere"], down(600))
    assert (by_errors.credit, by_errors.breached) == (None, None)
    assert "error rate" in by_errors.reason
    quarterly = read("# SLA\n\nWe promise 99.9% uptime each quarter. Below 99.9%, the credit is 10%.")
    for options in ({}, {"period": "2026-04"}):
        (owed,) = credits_for_outages(quarterly, down(600), **options)
        assert owed.credit is None
        assert "quarter" in owed.reason
    assert paid(credits_for_outages(quarterly, down(600), period="2026-Q2")[0]) == "10%"
    assert credit_for_uptime(read("Dear diary."), 90).credit is None


def test_an_unsound_fact_is_never_computed_with(samples):
    facts = [
        replace(f, value="ten") if isinstance(f, Credit) and f.value == 15 else f for f in samples["tarnwick"].facts
    ]
    owed = credit_for_uptime(Agreement("edited", tuple(facts)), 90)
    assert owed.credit is None
    assert "unsound" in owed.reason


@pytest.mark.parametrize(
    ("clause", "deadline"),
    [
        ("within 30 days after the end of the month", date(2026, 3, 2)),
        ("by the end of the following month", date(2026, 2, 28)),
        ("by the end of the second billing cycle after the outage", date(2026, 3, 31)),
        ("within 5 business days of the outage", date(2026, 2, 6)),
        ("within one month of the outage", date(2026, 2, 28)),
        ("within 48 hours after the outage is resolved", date(2026, 2, 2)),
        ("within 10 days of the invoice", None),
    ],
)
def test_the_deadline(clause, deadline):
    log = down(120, start=datetime(2026, 1, 30, 23, tzinfo=UTC))
    assert credits_for_outages(read(f"{PROMISE}Request your credit {clause}."), log)[0].deadline == deadline


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("start,end\n2026-04-06T00:00Z,2026-04-06T01:00Z\n", "utf-8-sig"),
        ("Start;End;Note\r\n2026-04-06 00:00;2026-04-06 01:00;café\r\n;;\r\n", "cp1252"),
        ("note\tstarted_at\tended_at\r\nx\t2026-04-06 00:00 UTC\t2026-04-06 02:00+01:00\r\n", "utf-16"),
        ('Outages in April\n\n"Start time", "Minutes"\n"2026-04-06T00:00:00", 60\n\n', "utf-8"),
    ],
)
def test_a_log_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "log.csv").write_bytes(text.encode(encoding))
    assert read_outages(tmp_path / "log.csv") == down(60)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "name the columns"),
        ("2026-04-06T00:00Z,2026-04-06T01:00Z", "name the columns"),
        ("start,end\n04/06/2026 00:00,04/06/2026 01:00", "no ISO 8601"),
        ("start,end\n2026-04-06,2026-04-07", "no time of day"),
        ("start,end\n2026-04-06T02:00,2026-04-06T01:00", "before it starts"),
        ("start,end\n2026-04-06T02:00", "no ISO 8601"),
        ("start,minutes\n2026-04-06T02:00,nan", "no number"),
        ("start,end,excluded\n2026-04-06T00:00,2026-04-06T01:00,perhaps", "neither yes nor no"),
    ],
)
def test_a_bad_log_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_outages(text)


@pytest.mark.parametrize("uptime", ["101", "-1", "nan", "most", Decimal("Infinity")])
def test_a_bad_uptime_is_refused(samples, uptime):
    with pytest.raises(InputError, match="no percentage"):
        credit_for_uptime(samples["tarnwick"], uptime)
