"""Promises and conditions, in wordings that were written for these tests."""

import pytest
from wordings import PROMISE, plans, read, uptimes

from slabwork.stages.sla import ClaimWindow, Commitment, CreditCap, Exclusion, Measurement, MinimumOutage

PROMISES = [
    ("The platform will be available 99.5% of the time, measured monthly.", "99.5", "month"),
    ("We target an uptime of no less than 99.95 percent per calendar quarter.", "99.95", "quarter"),
    ("Norvale guarantees a network availability of 99,9 % on an annual average.", "99.9", "year"),
    ("Our network has a 100% uptime guarantee.", "100", None),
    ("We guarantee that power is available 100% of the time in any month.", "100", "month"),
    ("Availability shall not fall below 99.8% in any billing cycle.", "99.8", "month"),
    ("The Service Level is 99.99%. It is calculated for each calendar month.", "99.99", "month"),
    ("Uptime: ≥ 99.7% (over the trailing 365 days)", "99.7", "year"),
    ("The Services shall be operational at least ninety-nine and one-half percent (99.5%) of each month.", "99.5",
     "month"),
    ("We offer a 99.95% SLA on all paid accounts.", "99.95", None),
    ("We aim for 99.9% uptime, 24 hours a day, 365 days a year.", "99.9", None),
    ("We commit to 99.9% uptime each quarter. Credits are a share of the monthly fee.", "99.9", "quarter"),
    ("If we fail to achieve 99.9% availability in a month, you may ask for a credit.", "99.9", "month"),
    ("If monthly uptime falls below 99.9%, you may ask for a credit.", "99.9", "month"),
    ("If you are on a paid plan, we guarantee 99.9% uptime over any 30-day period.", "99.9", "month"),
    ("## Uptime\n\nOur monthly target:\n\n99.95%", "99.95", "month"),
    ("| Metric | Target |\n|--|--|\n| Monthly uptime | 99.9% |\n| Durability | 99.999999999% |", "99.9", "month"),
    ("| Term | Value |\n|--|--|\n| Target Uptime | 99.5% |\n| Measurement period | Calendar quarter |", "99.5",
     "quarter"),
    ("Data is 99.999999999% durable and 99.9% available over a given year.", "99.9", "year"),
    ("We promise 99.9% monthly uptime. Uptime is 100% minus the share of minutes down.", "99.9", "month"),
    ("We promise 99.9% monthly uptime. For example, 432 minutes down is an uptime of 99%.", "99.9", "month"),
    ("We cannot guarantee 100% uptime, but we commit to 99.5% each month.", "99.5", "month"),
    ("We promise 99.9% monthly uptime. Uptime = (total - down) / total * 100%", "99.9", "month"),
    ("We promise 99.9% monthly uptime. Credits for lost availability are capped at 100% of the fee.", "99.9", "month"),
    ("We promise 99.9% monthly uptime, and answer 95% of tickets within a day.", "99.9", "month"),
    ("We promise 99.9% monthly uptime. The service is unavailable when 100% of requests fail.", "99.9", "month"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "value", "period"), PROMISES)
def test_the_promise_and_its_period(text, value, period):
    assert uptimes(read(f"# Service Level Agreement\n\n{text}")) == [(value, period)]


@pytest.mark.parametrize(
    "text",
    [
        "| Plan | Uptime |\n|--|--|\n| Basic | 99.5% |\n| Premium | 99.95% |",
        "| | Basic | Premium |\n|--|--|--|\n| Uptime SLA | 99.5% | 99.95% |\n| Seats | 5 | 50 |",
        "Our uptime targets are:\n\n- Basic: 99.5%\n- Premium: 99.95%",
        "Uptime is 99.5% for Basic and 99.95% for Premium.",
        "For Basic, we guarantee 99.5% uptime. For Premium, we guarantee 99.95% uptime.",
        "## Basic\n\nWe guarantee 99.5% uptime.\n\n## Premium\n\nWe guarantee 99.95% uptime.",
        "Basic customers get 99.5% uptime, while Premium customers get 99.95%.",
        "We commit to an uptime of 99.5% (Basic) or 99.95% (Premium).",
    ],
)
def test_each_promise_has_its_plan(text):
    assert plans(read(f"# SLA\n\n{text}")) == {"Basic": ("99.5", ""), "Premium": ("99.95", "")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Objects have a durability of 99.999999999% a year.", ("durability", "99.999999999", "percent", None)),
        ("Round-trip latency will not exceed 45 ms.", ("latency", "45", "millisecond", None)),
        ("Packet loss will stay below 0.1%.", ("packet loss", "0.1", "percent", None)),
        ("Our Recovery Time Objective is 4 hours.", ("recovery time", "4", "hour", None)),
        ("RPO: 15 minutes", ("recovery point", "15", "minute", None)),
        ("We respond to Severity 1 tickets within 30 minutes.", ("support response", "30", "minute", "Severity 1")),
        ("| Priority | First response |\n|--|--|\n| High | 2 business hours |", ("support response", "2",
         "business hour", "High")),
    ],
)  # fmt: skip
def test_other_metrics(text, expected):
    found = [c for c in read(PROMISE + text).stated(Commitment) if c.metric != "availability"]
    assert [(c.metric, str(c.value), c.unit, c.scope) for c in found] == [expected]


CAPS = {
    "Credits in a month will not exceed 30% of that month's fees.": "30 percent",
    "In no event shall the total credits exceed the fees paid for the affected month.": "100 percent",
    "Service credits are capped at fifty percent (50%) of the monthly charge.": "50 percent",
    "The maximum credit for any one month is 25% of the invoice.": "25 percent",
    "The maximum credit in a calendar month is the monthly recurring charge.": "100 percent",
    "Credits are limited to one month's fees.": "100 percent",
    "Credits may not total more than half of the monthly fee.": "50 percent",
    "We credit 5% for each hour of downtime, up to the full monthly fee.": "100 percent",
    "We credit 5% for each hour of downtime (up to 50% of your bill).": "50 percent",
    "You cannot receive more in credits than you paid for that month.": "100 percent",
    "The maximum number of credits in any 30-day period shall not exceed fifteen days of service.": "15 day",
    "Total credits will never be more than $500.": "500 USD",
    "Maximum Service Credit: 20%": "20 percent",
    "| Term | Value |\n|--|--|\n| Maximum credit | 40% of the monthly fee |": "40 percent",
    "A credit is issued only if it is more than $1.": None,
    "Credits will not be issued if your payment is more than 30 days late.": None,
    "Credits apply to outages including but not limited to those of the billing portal.": None,
    "Our liability shall not exceed the fees paid in the last 12 months.": None,
    "A credit may take up to 30 days to appear on your invoice.": None,
    "Credits are calculated from the Maximum Available Minutes and the fees that you paid.": None,
    "Your sole remedy is limited to the credits above, which are applied to future invoices.": None,
}


@pytest.mark.parametrize(("text", "expected"), CAPS.items())
def test_the_cap(text, expected):
    cap = read(PROMISE + text).first(CreditCap)
    assert (cap and f"{cap.value} {cap.unit}") == expected


CLAIMS = {
    "Credit requests must be made within 30 days after the end of the month.": "30 day: period end",
    "To get a credit, open a ticket within seven (7) days of the outage.": "7 day: incident",
    "Claims must reach us no later than 10 business days after the incident is resolved.":
        "10 business day: incident end",
    "You have 14 days from the date of the invoice to ask for a credit.": "14 day: invoice",
    "Within 72 hours of the downtime, Customer must request the credit in writing.": "72 hour: incident",
    "We must receive your claim by the end of the following calendar month.": "1 month: period end",
    "Submit the credit request before the end of the next billing cycle.": "1 billing cycle: period end",
    "Claims are due by the 15th day of the following month.": "15 day: period end",
    "Claims are due by the 10th of the month following the outage.": "10 day: period end",
    "Credit claims made more than 60 days after the event will not be accepted.": "60 day: incident",
    "If you do not request a credit within two weeks, you forfeit it.": "2 week: None",
    "Please claim your credit within a month of the outage.": "1 month: incident",
    "Report the outage within 24 hours, and submit your credit claim within 30 days of it.": "30 day: None",
    "Notify us of an outage within 5 days. Then request the credit within 45 days of month-end.": "45 day: period end",
    "We will apply the credit within 60 days of your request. Ask within 20 days of the incident.": "20 day: incident",
    "To receive a credit you must:\n\n- be paid up\n- email us within 5 working days of the failure":
        "5 business day: incident",
    "Credits must be claimed within 90 days following the quarter in which they arose.": "90 day: period end",
    "Customer must notify us within 30 days from the time it becomes eligible for a credit.": "30 day: eligibility",
    "| Term | Value |\n|--|--|\n| Claim window | 21 days |": "21 day: None",
    "Approved credits are applied within two billing cycles.": None,
    "We will review each credit claim within 15 days.": None,
    "Credits that you request expire after 12 months.": None,
    "We will notify you of maintenance within 48 hours. It earns no credit.": None,
    "You may terminate by notice within 30 days after the third failure, and get a refund.": None,
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), CLAIMS.items())
def test_the_claim_window_and_its_event(text, expected):
    window = read(PROMISE + text).first(ClaimWindow)
    assert (window and f"{window.value} {window.unit}: {window.event}") == expected


SHORTEST = {
    "Outages shorter than 5 minutes are not counted.": ">= 5 minute",
    "Interruptions of two minutes or less do not count as downtime.": "> 2 minute",
    '"Downtime" means that the API is unreachable for more than 60 consecutive seconds.': "> 60 second",
    "An outage is a loss of service for at least ten (10) consecutive minutes.": ">= 10 minute",
    "The site is down when it fails our checks for 3 consecutive minutes.": ">= 3 minute",
    "Downtime does not include:\n\n- periods of less than 10 minutes\n- maintenance": ">= 10 minute",
    "Scheduled downtime will not exceed 30 minutes.": None,
    "We post a notice of any outage longer than 15 minutes.": None,
    "The service is unavailable if a request takes more than 30 seconds.": None,
    "We respond to an outage in less than 15 minutes.": None,
}


@pytest.mark.parametrize(("text", "expected"), SHORTEST.items())
def test_the_shortest_outage(text, expected):
    least = read(PROMISE + text).first(MinimumOutage)
    assert (least and f"{'>=' if least.inclusive else '>'} {least.value} {least.unit}") == expected


@pytest.mark.parametrize(
    ("text", "method"),
    [
        ("Uptime is calculated as the minutes in the month, less minutes down, over the minutes in the month.", "time"),
        ("Availability means 100% minus the average of the Error Rates of each five-minute period.", "error rate"),
        ("Availability = successful requests / valid requests", "error rate"),
        ("We will successfully serve at least 99.9% of requests.", "error rate"),
        ('"Downtime" means an error rate over 5%. "Uptime" means the share of minutes that are not Downtime.', "time"),
        ("Credits are the only remedy.", None),
    ],
)
def test_how_availability_is_measured(text, method):
    measurement = read(PROMISE + text).first(Measurement)
    assert (measurement and measurement.method) == method


@pytest.mark.parametrize(
    "text",
    [
        "## Exclusions\n\n- Planned maintenance\n- Acts of God\n- Your own code",
        "Downtime does not include:\n\n1. planned maintenance;\n2. acts of God; or\n3. your own code.\n\nWe like you.",
        "This SLA does not apply to outages caused by (a) planned maintenance, (b) acts of God, or (c) your own code.",
        "No credit is due for downtime resulting from: planned maintenance; acts of God; your own code.",
        "Uptime excludes planned maintenance, acts of God and your own code.",
    ],
)
def test_exclusions_are_listed_and_sorted(text):
    found = [(e.text.lower(), e.category) for e in read(PROMISE + text).stated(Exclusion)]
    assert found == [
        ("planned maintenance", "maintenance"),
        ("acts of god", "force majeure"),
        ("your own code", "customer"),
    ]


@pytest.mark.parametrize(
    ("text", "excluded"),
    [
        ("Scheduled maintenance does not count as downtime.", True),
        ("The service will be up at all times, except for scheduled maintenance.", True),
        ("We do not exclude scheduled maintenance from downtime.", False),
        ("Maintenance counts as downtime.", False),
    ],
)
def test_whether_maintenance_is_excluded(text, excluded):
    assert any(e.category == "maintenance" for e in read(PROMISE + text).stated(Exclusion)) == excluded


def test_the_limits_elsewhere_in_terms_of_service_are_not_the_slas():
    agreement = read(
        "# Terms\n\nRefund requests must be made within 30 days of payment.\n\nPrices may change.\n\n"
        "Taxes are extra.\n\nWe aim for 99.5% uptime each year.\n\n"
        "Our liability shall not exceed the amount that you paid, less any credits."
    )
    assert (uptimes(agreement), agreement.first(ClaimWindow), agreement.cap) == ([("99.5", "year")], None, None)
