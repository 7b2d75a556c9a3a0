import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slabwork import Batch, Slab
from slabwork.stages.ingest.annotations import Block, Bold, Cell, Heading, Paragraph
from slabwork.stages.text import Sentence, SplitSentences

split = SplitSentences().annotate


def sentences(slab):
    return [slab.text(sentence) for sentence in split(slab)[Sentence]]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("Fees apply.\r\nTaxes too.\r\n", [(0, 11), (13, 23)]),
        ("  Pay now.\n\n   Pay now.", [(2, 10), (15, 23)]),
        ("Norvale Ltd. (“Host”) serves Pellin Corp. (“Client”) under Sec. 4.2. Fees are due.", [(0, 68), (69, 82)]),
        ("This is “Downtime.” Credits follow.", [(0, 19), (20, 35)]),
        ("1) Open a ticket. 2) Attach logs.", [(0, 17), (18, 33)]),
        ("", []),
        (" \r\n\u00a0", []),
    ],
)
def test_offsets(text, spans):
    assert [(sentence.begin, sentence.end) for sentence in split(Slab(text))[Sentence]] == spans


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Ray met Mr. J. K. Lee at 5 p.m. on Jan. 3.| They left.",
        "It is run by Acme, Inc.| The fee is $1.50, e.g. The Basic fee.",
        "See Ray v. Lee, 545 F. Supp. 2d 812, 815 (E.D. Pa. 1982).| Id. at 816.| 38 C.F.R. § 3.303 applies.",
        "Under Pub. L. No. 96-517, art. 3 holds.| The answer is no.| Fees are due.",
        "See Art. I, § 8 and Del Rio Props. v. Lee.| It holds.",
        "1. Fees are due.| 2.1. Taxes apply.|\n(a) One thing;|\n(b) another thing.",
        "It grew in the industry.12| It fell again.[3]| Version 4.1 is out.",
        "“Is it up?” she asked.| Yes!| Really?!| It was . . . slow... very slow.",
        "Service Credits|\nCredits are paid monthly.",
        "This line is long enough to have been wrapped by the mail program of\nAcme Systems, which wraps them all.",
        "great food.| will be back.|It was cheap at www.Example.com today.",
        "今天下雨。|他说：“好。”|“走吧！”|明天呢？",
        "「はい。」と言った。|雨です。",
        "यह किताब है।| वह मेज़ है।| هل هو هنا؟| نعم.",
    ],
)
def test_where_sentences_end(marked):
    assert sentences(Slab(marked.replace("|", ""))) == [part.strip() for part in marked.split("|")]


def test_blocks_end_sentences_and_emphasis_does_not():
    blocks = [Heading(0, 9, 1), Cell(10, 16, 0, 0, 1, 1, False), Cell(16, 19, 0, 1, 1, 1, False), Paragraph(20, 35)]
    slab = Slab("Acme Inc. uptime99% Pay now. Or not").add(Block, blocks).add(Bold, [Bold(24, 27)])
    assert sentences(slab) == ["Acme Inc.", "uptime", "99%", "Pay now.", "Or not"]


PIECES = ["Mr.", "the", "It", "ab", "1.", ".", "!", "。", "”", "(", ")", " ", " ", "\n", "\r", "x" * 70, "🚀", "\ud800"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1, max_size=4))
def test_sentences_share_out_the_text_whatever_the_batch(texts):
    for slab in SplitSentences().annotate_batch(Batch.of(map(Slab, texts))):
        parts = [slab.text(sentence) for sentence in slab[Sentence]]
        assert slab == split(Slab(slab.content))
        assert all(part and part == part.strip() for part in parts)
        assert all(first.end <= second.begin for first, second in pairwise(slab[Sentence]))
        assert "".join("".join(parts).split()) == "".join(slab.content.split())


@pytest.mark.parametrize("unit", [".", "(", "。", "a.", "\n", " ", "ab.Cd", "1. "])
def test_long_runs_take_linear_time(unit):
    slab = split(Slab(f"A {unit * 300_000} b"))
    assert (slab[Sentence][0].begin, slab[Sentence][-1].end) == (0, len(slab.content))


def test_accuracy_on_labelled_text(shared):
    floors = {"ewt-dev": 0.91, "legal-bva": 0.92, "legal-ip": 0.92}
    files = [shared / f"data/sentences/{name}.jsonl" for name in floors]
    printed = subprocess.check_output([sys.executable, shared / "tools/score_sentences.py", *files], text=True).split()
    assert all(float(score) >= floor for score, floor in zip(printed[1::2], floors.values(), strict=True)), printed
