"""Reads a folder of SLAs, ranks their plans, and works out what a month's outages are worth."""

from decimal import Decimal

from slabwork.stages.sla import KnowledgeBase, Needs, credits_for_outages, extract, read_outages, recommend

base = KnowledgeBase(extract("examples/slas"))

for choice in recommend(base, Needs(min_uptime=Decimal("99.9"), monthly=True))[:3]:
    print(choice.offer.agreement.provider, choice.offer.plan.label, "-", "; ".join(choice.reasons))

for owed in credits_for_outages(base["norvale-storage.md"], read_outages("examples/outages.csv"), plan="Standard"):
    print(owed.period, f"{owed.uptime}% up:", owed.credit, f"(claim by {owed.deadline})" if owed.deadline else "")
