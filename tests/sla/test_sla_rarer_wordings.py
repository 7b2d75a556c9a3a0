"""Wordings that look like something else, or that few providers use. All were written for these tests."""

import pytest
from wordings import PROMISE, plans, read, terms, tiers

from slabwork.stages.sla import ClaimWindow, CreditCap, credit_for_uptime, credits_for_outages, read_outages

TABLE = "| Uptime | Credit |\n|--|--|\n| < 99.9% | 10% |\n| < 99% | 25% |\n"
LADDER = "10% if a < 99.9; 25% if a < 99"

CAPS = {
    "The most you can receive in a month is the amount that you paid in that month.": "100",
    "In no event shall our liability for credits in any month be greater than 50% of that month's fees.": "50",
    "The credit will be the lesser of the amount in the table and 50% of the monthly fee.": "50",
    "The credit will not exceed the lesser of $500 or 25% of the monthly fee.": "25",
    "Credits in excess of the monthly fee will not be granted.": "100",
    "Credits are restricted to 20% of the monthly invoice.": "20",
    "We will not issue credits beyond 50% of your monthly charge.": "50",
    "The sum of all credits shall in no case surpass the monthly fee.": "100",
    "Under no circumstance will the credit be larger than the amount billed for that month.": "100",
    "The highest credit payable in any month is 30% of the monthly fee.": "30",
    "Credits are not refundable and expire after a maximum of 12 months.": None,
    "Credits are applied to a future invoice no more than 60 days after approval of the fees.": None,
    "Credits are not available to customers that exceed the usage limits of their subscription.": None,
}


@pytest.mark.parametrize(("text", "percent"), CAPS.items())
def test_caps(text, percent):
    found = read(f"{PROMISE}{TABLE}\n{text}").stated(CreditCap)
    assert [(str(cap.value), cap.unit) for cap in found] == ([(percent, "percent")] if percent else [])


def test_a_cap_on_a_years_fees_does_not_cut_a_months_credit():
    agreement = read(f"{PROMISE}{TABLE}\nCredits will not exceed 10% of the fees paid in the previous twelve months.")
    assert str(credit_for_uptime(agreement, 98).credit) == "25%"


CLAIMS = {
    "Claims must be made in the month after the one in which the outage occurred.": "1 month: period end",
    "Credits must be claimed during the 30-day period following the outage.": "30 day: incident",
    "There is a 30-day window for credit claims, which starts at the end of the month.": "30 day: period end",
    "Submit your claim no later than 5 business days into the next month.": "5 business day: period end",
    "Credit claims are accepted for 60 days after the incident.": "60 day: incident",
    "The right to a credit expires 90 days after the end of the month concerned.": "90 day: period end",
    "Credits expire 90 days after they are issued.": None,
    "Credits that you request expire 12 months after the date of issue.": None,
}


@pytest.mark.parametrize(("text", "expected"), CLAIMS.items())
def test_claim_windows(text, expected):
    window = read(f"{PROMISE}{TABLE}\n{text}").first(ClaimWindow)
    assert (window and f"{window.value} {window.unit}: {window.event}") == expected


@pytest.mark.parametrize(
    "text",
    [
        "If uptime is under 95% for two months in a row, you may cancel and get a full refund of unused fees.",
        "1. If availability is below 98% in three consecutive months, Customer may terminate on 30 days' notice.",
    ],
)
def test_a_right_to_leave_is_no_tier(text):
    assert plans(read(f"{PROMISE}{TABLE}\n{text}")) == {None: ("99.9", LADDER)}


def test_an_additional_credit_comes_on_top():
    text = "If uptime is below 99.9% you get a credit of 10%, and an additional 15% if it is below 99%."
    assert tiers(read(PROMISE + text)) == LADDER


@pytest.mark.parametrize(
    ("text", "near", "credit"),
    [
        (f"{TABLE}| Each further 1% below 99% | an additional 5% |", "99.5", "10%"),
        ("| Downtime | Credit |\n|--|--|\n| 1 to 2 hours | 5% |\n| 2 to 4 hours | 10% |\n| Each additional hour | 2% |",
         "99.6", "10%"),
        ("We credit 5% of the fee for the first hour of downtime and 10% for each additional hour.", "99.85", "5%"),
    ],
)  # fmt: skip
def test_a_rate_on_top_of_a_tier_is_never_dropped(text, near, credit):
    agreement = read(PROMISE + text)
    assert str(credit_for_uptime(agreement, near, period="2026-04").credit) == credit
    assert credit_for_uptime(agreement, 97, period="2026-04").credit is None


TERMS = {
    'By "availability" we mean that the host answers.': ["availability"],
    'When we say "down", we mean that nothing answers.': ["down"],
    "Norvale GmbH (hereinafter referred to as the Provider) sells hosting.": ["Provider"],
    "**Downtime Period.** This means a period of ten minutes.": ["Downtime Period"],
    'The service is "Unavailable" when no request succeeds.': ["Unavailable"],
    'We use the term "Outage" to describe a loss of service.': ["Outage"],
    'Any such period is an "Outage".': ["Outage"],
    "‘downtime’ means the rest of the month.": ["downtime"],
    "**Claim** - a request for a credit.": ["Claim"],
    "## Definitions\n\n- Server—a virtual machine.\n- Monthly Fee—the sum that you pay.": ["Monthly Fee", "Server"],
    "The following definitions apply.\n\nFee: What you pay us.\n\nRegion: One of our sites.": ["Fee", "Region"],
    "Pay the monthly charge.\n\n**Monthly Charge:** the sum invoiced for the instance.": ["Monthly Charge"],
}  # fmt: skip


@pytest.mark.parametrize(("text", "names"), TERMS.items())
def test_terms(text, names):
    assert sorted(terms(read(text))) == names


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("Definitions\n\nServer\nA virtual machine.\n\nFee\nThe sum due.\n\nPayment\nThe buyer shall pay.", ".txt"),
        ("<h2>Definitions</h2><p>Server<br>A virtual machine.</p><p>Fee<br>The sum due.</p>", ".html"),
    ],
)
def test_terms_on_lines_of_their_own(text, suffix):
    assert terms(read(text, suffix)) == {"Server": "A virtual machine.", "Fee": "The sum due."}


TIERS = {
    f"For instances in several zones:\n\n{TABLE}": LADDER,
    f"{TABLE}\n## Backups\n\nIf the backup success rate is below 99%, you get a credit of 5%.": LADDER,
    "| Uptime | Fee payable |\n|--|--|\n| < 99.9% | 90% |\n| < 99% | 75% |\n\nThere is no other remedy.": LADDER,
    "If we don't hit it, we'll credit your account for one month of service.": "1 month if a < 99.9",
    "For every 15 minutes of downtime you will get one free day of hosting.": "1 day per 15 minutes",
}


@pytest.mark.parametrize(("text", "expected"), TIERS.items())
def test_tiers(text, expected):
    assert tiers(read(PROMISE + text)) == expected


def test_a_tier_that_starts_at_the_commitment_starts_at_each_plans():
    table = "| Uptime | Credit |\n|--|--|\n| Below the commitment but at least 99% | 10% |\n| Below 99% | 30% |"
    assert plans(read(f"# SLA\n\nMonthly uptime is 99.9% on Starter and 99.99% on Scale.\n\n{table}")) == {
        "Starter": ("99.9", "10% if 99 <= a < 99.9; 30% if a < 99"),
        "Scale": ("99.99", "10% if 99 <= a < 99.99; 30% if a < 99"),
    }


@pytest.mark.parametrize(
    ("text", "credit"),
    [
        ("You get a credit of one day's fees for each day in which there is an outage of over 45 minutes.", "1 day"),
        ("Should downtime exceed 0.1%, you get a credit of 5% for each additional 30 minutes of downtime.", "5%"),
    ],
)
def test_what_a_rate_counts(text, credit, tmp_path):
    (log := tmp_path / "log.csv").write_text("start,minutes\n2026-04-10T08:00,95\n")
    (owed,) = credits_for_outages(read(PROMISE + text), read_outages(log))
    assert str(owed.credit) == credit
