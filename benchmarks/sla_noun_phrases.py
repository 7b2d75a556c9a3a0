"""The SLA extractor with its noun phrases from a parser. Prints what `slabwork sla extract --json` does, for scoring.

python benchmarks/sla_noun_phrases.py FOLDER rules|spacy|link-grammar      The last takes minutes.
"""

import argparse
from pathlib import Path

from slabwork import Conversion, Slab, each, pipeline
from slabwork.cli.terminal import print_json
from slabwork.slabs import Has, Raw
from slabwork.stages import nlp
from slabwork.stages.ingest import ExtractText, read
from slabwork.stages.sla import Agreement, find_facts
from slabwork.stages.text import SplitSentences

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("phrases", choices=["rules", "spacy", "link-grammar"])
arguments = parser.parse_args()

sentences = pipeline(Slab[bytes]) >> ExtractText() >> SplitSentences()
tags = sentences >> nlp.TokenizeWithSpacy() >> nlp.TagPartsOfSpeech()
parsed = tags >> nlp.ParseDependencies() >> nlp.FindNounPhrases()
trees = sentences >> nlp.ParseConstituents()
chains: dict[str, Conversion[Slab[bytes], str, Has[Raw]]] = {"rules": sentences, "spacy": parsed, "link-grammar": trees}
facts = each(chains[arguments.phrases] >> find_facts())(read(arguments.folder))
print_json(Agreement.of(slab).to_json() for slab in facts.content)
