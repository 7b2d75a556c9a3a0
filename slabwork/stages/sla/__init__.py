"""Service level agreements: stages that find their facts, a knowledge base, and a buyer's questions."""

from slabwork.stages.sla.agreement import Agreement
from slabwork.stages.sla.annotations import (
    ClaimWindow,
    Clause,
    Commitment,
    Condition,
    Credit,
    CreditCap,
    Definition,
    Exclusion,
    Fact,
    Measurement,
    MinimumOutage,
    Party,
    Problem,
    Quantity,
)
from slabwork.stages.sla.assessor import AssessFacts, assess
from slabwork.stages.sla.changes import Change, diff, diff_all
from slabwork.stages.sla.clauses import SplitClauses
from slabwork.stages.sla.commitments import FindCommitments
from slabwork.stages.sla.comparison import Offer, compare, to_csv, to_html
from slabwork.stages.sla.conditions import FindConditions
from slabwork.stages.sla.credits import FindCredits
from slabwork.stages.sla.definitions import FindDefinitions
from slabwork.stages.sla.example_queries import EXAMPLE_QUERIES, ExampleQuery
from slabwork.stages.sla.exclusions import FindExclusions
from slabwork.stages.sla.extraction import extract, extract_one, extractor, find_facts
from slabwork.stages.sla.knowledge import KnowledgeBase, format_of
from slabwork.stages.sla.outages import Outage, parse_outages, read_outages
from slabwork.stages.sla.owed import Owed, credit_for_uptime, credits_for_outages
from slabwork.stages.sla.parties import FindParties
from slabwork.stages.sla.plans import Plan, plans_of
from slabwork.stages.sla.pricing import Amount
from slabwork.stages.sla.quantities import FindQuantities
from slabwork.stages.sla.recommendation import Needs, Recommendation, recommend
from slabwork.stages.sla.sparql import Answer
from slabwork.stages.sla.vocabulary import ONTOLOGY, SHAPES

__all__ = [
    "EXAMPLE_QUERIES",
    "ONTOLOGY",
    "SHAPES",
    "Agreement",
    "Amount",
    "Answer",
    "AssessFacts",
    "Change",
    "ClaimWindow",
    "Clause",
    "Commitment",
    "Condition",
    "Credit",
    "CreditCap",
    "Definition",
    "ExampleQuery",
    "Exclusion",
    "Fact",
    "FindCommitments",
    "FindConditions",
    "FindCredits",
    "FindDefinitions",
    "FindExclusions",
    "FindParties",
    "FindQuantities",
    "KnowledgeBase",
    "Measurement",
    "MinimumOutage",
    "Needs",
    "Offer",
    "Outage",
    "Owed",
    "Party",
    "Plan",
    "Problem",
    "Quantity",
    "Recommendation",
    "SplitClauses",
    "assess",
    "compare",
    "credit_for_uptime",
    "credits_for_outages",
    "diff",
    "diff_all",
    "extract",
    "extract_one",
    "extractor",
    "find_facts",
    "format_of",
    "parse_outages",
    "plans_of",
    "read_outages",
    "recommend",
    "to_csv",
    "to_html",
]  # fmt: skip
