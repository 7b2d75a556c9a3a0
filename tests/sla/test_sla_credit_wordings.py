"""Credits, in wordings that were written for these tests."""

import pytest
from wordings import PROMISE, plans, read, tiers, uptimes

from slabwork.stages.sla import Credit, credit_for_uptime

BANDS = {
    "99.0% to < 99.9%": "99 <= a < 99.9",
    "Less than 99.9% but equal to or greater than 99.0%": "99 <= a < 99.9",
    "Equal to or greater than 99.0% but less than 99.9%": "99 <= a < 99.9",
    "Lower than 99.9%, but no lower than 99%": "99 <= a < 99.9",
    "Below 99.9% and at least 99%": "99 <= a < 99.9",
    "At least 99% but under 99.9%": "99 <= a < 99.9",
    "99% or more, but less than 99.9%": "99 <= a < 99.9",
    "99% and below 99.9%": "99 <= a < 99.9",
    "99.0% ≤ Uptime < 99.9%": "99 <= a < 99.9",
    "99.9% > x >= 99.0%": "99 <= a < 99.9",
    "99% <= Monthly Uptime Percentage <= 99.9%": "99 <= a <= 99.9",
    "< 99.9% - >= 99.0%": "99 <= a < 99.9",
    "<99.9% to 99.0%": "99 <= a < 99.9",
    "<99.9% & ≥99%": "99 <= a < 99.9",
    "< 99.9%, ≥ 99%": "99 <= a < 99.9",
    "≥99% <99.9%": "99 <= a < 99.9",
    "99.0% < 99.9%": "99 <= a < 99.9",
    "> 99% – ≤ 99.9%": "99 < a <= 99.9",
    "99.89% – 99.00%": "99 <= a <= 99.89",
    "99,0 – 99,89 %": "99 <= a <= 99.89",
    "99.0-99.89": "99 <= a <= 99.89",
    "99% ~ 99.9%": "99 <= a <= 99.9",
    "Between 99% and 99.9%": "99 <= a <= 99.9",
    "Between 99.0% (inclusive) and 99.9% (exclusive)": "99 <= a < 99.9",
    "From 99% up to but not including 99.9%": "99 <= a < 99.9",
    "[99%, 99.9%)": "99 <= a < 99.9",
    "99.9% > Uptime": "a < 99.9",
    "Uptime lower than 99.9%": "a < 99.9",
    "99.8% or less": "a <= 99.8",
    "99.8% and below": "a <= 99.8",
    "≤ 99.8 percent": "a <= 99.8",
    "0% - 94.99%": "0 <= a <= 94.99",
    "Less than ninety-nine percent (99%)": "a < 99",
}


@pytest.mark.parametrize(("cell", "band"), BANDS.items())
def test_a_band_has_exact_edges(cell, band):
    assert tiers(read(f"{PROMISE}| Uptime | Credit |\n|--|--|\n| {cell} | 10% |")) == f"10% if {band}"


TWO = "10% if 99 <= a < 99.9; 25% if a < 99"
NESTED = "10% if a < 99.9; 25% if a < 99"
LAYOUTS = [
    ("| Credit | Uptime |\n|--|--|\n| 10% | 99% to < 99.9% |\n| 25% | < 99% |", TWO),
    ("| Uptime | 99% to < 99.9% | < 99% |\n|--|--|--|\n| Credit | 10% | 25% |", TWO),
    ("| Availability (%) | Rebate (%) |\n|--|--|\n| 99 to < 99.9 | 10 |\n| < 99 | 25 |", TWO),
    ("| At least | Less than | Credit |\n|--|--|--|\n| 99% | 99.9% | 10% |\n| 0% | 99% | 25% |",
     "10% if 99 <= a < 99.9; 25% if 0 <= a < 99"),
    ("| Uptime below | Refund |\n|--|--|\n| 99.9% | 10% |\n| 99% | 25% |", NESTED),
    ("| Uptime | Downtime | Credit |\n|--|--|--|\n| 99.9% or more | under 44 min | None |\n"
     "| < 99.9% | > 44 min | 10% |\n| < 99% | > 7 hours | 25% |", NESTED),
    ("| Impact | Uptime | Credit |\n|--|--|--|\n| Minor | 99% to < 99.9% | 10% |\n| Major | < 99% | 25% |", TWO),
    ("| Uptime | Days of service added |\n|--|--|\n| < 99.9% | 3 |\n| < 99% | 7 |",
     "3 days if a < 99.9; 7 days if a < 99"),
    ("| Uptime | Credit |\n|--|--|\n| < 99.9% | One week of fees |\n| < 99% | 1 month |",
     "7 days if a < 99.9; 1 month if a < 99"),
    ("| Uptime | Credit |\n|--|--|\n| < 99.9% | Ten percent (10%) of the fee |\n| < 99% | Full refund |",
     "10% if a < 99.9; 100% if a < 99"),
    ("| Uptime | Credit |\n|--|--|\n| < 99.9% | 2x the downtime |\n| < 99% | 5x the downtime |",
     "2 times if a < 99.9; 5 times if a < 99"),
    ("| Monthly downtime | Credit |\n|--|--|\n| 0.1% - 1% | 10% |\n| More than 1% | 25% |",
     "10% if 99 <= a <= 99.9; 25% if a < 99"),
    ("| Outage | Credit |\n|--|--|\n| Under 10 minutes | 6 hours |\n| 10 - 59 minutes | 1 day |\n"
     "| 1 to 2 hours | 3 days |\n| 2+ hours | 1 week |",
     "6 hours if m < 10; 1 day if 10 <= m <= 59; 3 days if 60 <= m <= 120; 7 days if 120 <= m"),
    ("| Total unavailability | Credit |\n|--|--|\n| 44 minutes to 1 hour 30 minutes | 5% |\n| More than 90 min | 15% |",
     "5% if 44 <= m <= 90; 15% if 90 < m"),
    ("| Downtime (minutes) | Credit |\n|--|--|\n| 44-120 | 5% |\n| >120 | 15% |",
     "5% if 44 <= m <= 120; 15% if 120 < m"),
    ("| Uptime | Credit |\n|--|--|\n| 99.9% or above | None |\n| 99% or above | 10% |\n| Below 99% | 25% |", TWO),
    ("| Downtime | Credit |\n|--|--|\n| 00:05:01 - 00:45:00 | 5% |", "5% if 5.016666667 <= m <= 45"),
    ("| Metric | Level | Credit |\n|--|--|--|\n| Uptime | < 99.9% | 10% |\n| Uptime | < 99% | 25% |\n"
     "| Delivery | < 98% | 5% |", NESTED),
    ("If your uptime is:\n\n- 99% or higher but under 99.9%, you get 10% back.\n- Under 99%, you get 25% back.", TWO),
    ("Credit = 10% if uptime is 99% to < 99.9%; and 25% if below 99%.", TWO),
    ("Credits:\n\n- 99% to < 99.9%: 10%\n- Below 99%: 25%", TWO),
    ("Our credits are:\n\n- Below 99.9% - 10%\n- Below 99% - 25%", NESTED),
    ("Our credits are:\n\n1. 10% when uptime is under 99.9%\n2. 25% when uptime is under 99%", NESTED),
    ("Credits are due as follows:\n\n(a) uptime of less than 99.9% but not less than 99%: a credit of 10% of the "
     "month's charges; and\n\n(b) uptime of less than 99%: a credit of 25% of the month's charges.", TWO),
    ("You get a 10% credit if uptime drops below 99.9%, and a 25% credit if it drops below 99%.", NESTED),
    ("Should availability fall under 99.9%, we refund 10% of the fee; under 99%, we refund 25%.", NESTED),
    ("The credit is ten percent (10%) where Availability is less than 99.9% but at least 99%, or twenty-five percent "
     "(25%) where it is less than 99%.", TWO),
    ("If uptime is below 99.9% in a month, you may claim a credit. The credit is 10% of that month's fee.",
     "10% if a < 99.9"),
    ("If we miss this target, you are entitled to a credit of 15% of your monthly fee.", "15% if a < 99.9"),
    ("If we fail to meet the uptime guarantee we will give you one month of free service.", "1 month if a < 99.9"),
    ("If uptime is under 99.9%, we credit 10% of the fee, up to a maximum of 50% a year.", "10% if a < 99.9"),
    ("An outage of more than 1 hour earns a credit of one day of service. An outage of more than 4 hours earns "
     "a credit of three days of service.", "1 day if 60 < m; 3 days if 240 < m"),
    ("Credits:\n\n- below 99.9% uptime: 1 day credit\n- below 99% uptime: 3 days credit",
     "1 day if a < 99.9; 3 days if a < 99"),
    ("Credits:\n\n- 99.9% - 100%: no credit\n- 99% - 99.89%: 10% credit\n- 0% - 98.99%: 25% credit",
     "10% if 99 <= a <= 99.89; 25% if 0 <= a <= 98.99"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), LAYOUTS)
def test_tiers_are_read_in_any_layout(text, expected):
    agreement = read(PROMISE + text)
    assert tiers(agreement) == expected
    assert uptimes(agreement) == [("99.9", "month")]
    assert {credit.scope for credit in agreement.stated(Credit)} == {None}
    assert len(plans(agreement)) == 1


@pytest.mark.parametrize(
    "table",
    [
        "Uptime\tCredit\n99% to < 99.9%\t10%\n< 99%\t25%",
        "Uptime            Credit\n-------           ------\n99% to < 99.9%    10%\n< 99%             25%",
        "| Uptime | Credit |\n|---|---|\n| 99% to < 99.9% | 10% |\n| < 99% | 25% |",
        "Uptime\nCredit\n99% to < 99.9%\n10%\n< 99%\n25%",
        "Uptime\n\n99% to < 99.9%\n\n< 99%\n\nCredit\n\n10%\n\n25%",
        "Uptime Credit\n99% to < 99.9% 10%\n< 99% 25%",
        "The credits are: Uptime Credit 99% to less than 99.9% 10% Less than 99% 25%",
        "Uptime\nCredit\n&lt. 99.9% and &gt.= 99%\n10%\n&lt. 99%\n25%",
        "UptimeService Credit99% to &lt; 99.9%10%&lt; 99%25%",
    ],
)
def test_a_table_that_lost_its_markup(table):
    agreement = read(f"Service Level Agreement\n\nWe guarantee 99.9% monthly uptime.\n\n{table}\n", ".txt")
    assert (tiers(agreement), uptimes(agreement)) == (TWO, [("99.9", "month")])


RATES = [
    ("We credit 5% of the monthly fee for each 30 minutes of downtime, up to 100% of the fee.", "5% per 30 minutes",
     None, None),
    ("For every full hour of unavailability, you receive one day of service credit.", "1 day per 60 minutes",
     None, False),
    ("You get a day's credit per hour of outage or part thereof.", "1 day per 60 minutes", None, True),
    ("A credit of 1/30th of the monthly charge is due for each hour of downtime.", "1 day per 60 minutes", None, None),
    ("We refund five percent (5%) for each half hour of downtime beyond the first 45 minutes.",
     "5% per 30 minutes after 45 minutes", "threshold", None),
    ("We credit 2% of the fee for each hour of downtime in excess of the permitted amount.", "2% per 60 minutes",
     "commitment", None),
    ("If an outage lasts more than 15 minutes, we credit 3% for each hour of it.",
     "3% per 60 minutes after 15 minutes", "start", None),
    ("For each 0.1% that uptime falls below 99.9%, the credit is 5% of the monthly fee.", "5% per 0.1%", "commitment",
     None),
    ("We credit 10% of the fee for each full percentage point below the guaranteed uptime.", "10% per 1%",
     "commitment", False),
    ("We will credit your account with ten times the cost of the time that the service was down.",
     "10 times the downtime", None, None),
    ("Your credit is 25x the duration of the outage.", "25 times the downtime", None, None),
    ("You get a pro-rated credit for the downtime.", "1 times the downtime", None, None),
]  # fmt: skip


@pytest.mark.parametrize(("text", "expected", "origin", "part_counts"), RATES)
def test_a_rate_says_per_what_and_from_when(text, expected, origin, part_counts):
    agreement = read(PROMISE + text)
    assert tiers(agreement) == expected
    (credit,) = agreement.stated(Credit)
    assert (credit.counted_from, credit.part_counts) == (origin, part_counts)
    assert uptimes(agreement) == [("99.9", "month")]


GOLD, SILVER = ("99.99", "10% if a < 99.99; 30% if a < 99.9"), ("99.5", "10% if a < 99.5; 30% if a < 98")
TABLE = "| Uptime | Credit |\n|--|--|\n| < {} | 10% |\n| < {} | 30% |\n\n"
BY_PLAN = [
    "| Plan | Uptime | Credit |\n|--|--|--|\n| Gold | < 99.99% | 10% |\n| Gold | < 99.9% | 30% |\n"
    "| Silver | < 99.5% | 10% |\n| Silver | < 98% | 30% |",
    "| Plan | Uptime | Credit |\n|--|--|--|\n| Gold | < 99.99% | 10% |\n| | < 99.9% | 30% |\n"
    "| Silver | < 99.5% | 10% |\n| | < 98% | 30% |",
    "| Gold uptime | Silver uptime | Credit |\n|--|--|--|\n| < 99.99% | < 99.5% | 10% |\n| < 99.9% | < 98% | 30% |",
    "| Plan | 10% credit | 30% credit |\n|--|--|--|\n| Gold | < 99.99% | < 99.9% |\n| Silver | < 99.5% | < 98% |",
    f"## Gold\n\n{TABLE.format('99.99%', '99.9%')}## Silver\n\n{TABLE.format('99.5%', '98%')}",
    f"**Gold**\n\n{TABLE.format('99.99%', '99.9%')}**Silver**\n\n{TABLE.format('99.5%', '98%')}",
    f"These credits apply to Gold:\n\n{TABLE.format('99.99%', '99.9%')}"
    f"For Silver, the credits are:\n\n{TABLE.format('99.5%', '98%')}",
    "We promise 99.99% uptime for Gold and 99.5% for Silver.\n\n" + TABLE.format("99.99%", "99.9%") + "And:\n\n" +
    TABLE.format("99.5%", "98%"),
    "## Credits\n\nGold:\n\n- below 99.99%: 10%\n- below 99.9%: 30%\n\nSilver:\n\n- below 99.5%: 10%\n- below 98%: 30%",
]  # fmt: skip


@pytest.mark.parametrize("text", BY_PLAN)
def test_each_plan_keeps_its_own_tiers(text):
    assert plans(read(f"# SLA\n\n{text}")) == {"Gold": GOLD, "Silver": SILVER}


@pytest.mark.parametrize(
    "text",
    [
        "| Uptime | Pro credit | Team credit |\n|--|--|--|\n| < 99.9% | 10% | 5% |\n| < 99% | 25% | 15% |",
        "| Plan | < 99.9% | < 99% |\n|--|--|--|\n| Pro | 10% | 25% |\n| Team | 5% | 15% |",
    ],
)
def test_plans_may_share_edges_and_pay_differently(text):
    expected = {"Pro": ("99.9", NESTED), "Team": ("99.9", "5% if a < 99.9; 15% if a < 99")}
    assert plans(read(f"{PROMISE}## Credits\n\n{text}")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "For example, if uptime is below 99.5% you would get a credit of 10%.",
        "For example, take a bad month. Its uptime is 99.2%. That is below 99.5%, so the credit is 10%.",
        "Uptime of at least 99.9% means no more than 0.1% downtime.",
        "Hardware is replaced within 4 hours, or we refund 5% for each further hour of downtime.",
        "| Latency | Credit |\n|--|--|\n| Over 80 ms | 5% |",
        "| Response time | Credit |\n|--|--|\n| More than 4 hours | 5% |",
        "If packet loss exceeds 1%, you receive a credit of 5% of the fee.",
        "If we fail to respond to a ticket within 2 hours, you receive a 5% credit.",
        "You may terminate if uptime is below 95% in three months in a row.",
        "Credits shall not exceed 50% of the monthly fee.",
        "Late payments bear interest of 2% for each month.",
        "| Uptime | Downtime a month |\n|--|--|\n| 99.9% | 43 minutes |\n\nCredits are your only remedy.",
    ],
)
def test_what_is_no_credit_for_availability(text):
    agreement = read(PROMISE + text)
    assert (tiers(agreement), uptimes(agreement)) == ("", [("99.9", "month")])


def test_a_promise_may_show_only_as_the_top_edge():
    agreement = read("# SLA\n\n| Monthly uptime | Credit |\n|--|--|\n| 99.5% or more | 0% |\n| 99% - 99.49% | 5% |")
    assert uptimes(agreement) == [("99.5", "month")]
    assert [credit["value"] for credit in agreement.to_json()["credits"]] == [5]


def test_a_plans_only_figure_is_its_promise():
    table = "| Plan | Uptime SLA | Credit |\n|--|--|--|\n| Team | 99.9% | 10% |\n| Business | 99.99% | 25% |"
    expected = {"Team": ("99.9", "10% if a < 99.9"), "Business": ("99.99", "25% if a < 99.99")}
    assert plans(read(f"# SLA\n\n{table}")) == expected


def test_each_plan_keeps_its_own_cap():
    tiers = "Below 99.9% uptime, the credit is 50%.\n\nUptime is 99.9% on the Team plan and 99.9% on the Pro plan."
    agreement = read(f"# SLA\n\n{tiers}\n\n| | Team | Pro |\n|--|--|--|\n| Maximum credit | 10% | 20% |")
    answers = [credit_for_uptime(agreement, 90, plan=plan).credit for plan in ("Team", "Pro", None)]
    assert [answer and answer.value for answer in answers] == [10, 20, None]
