"""`slabwork text`."""

import re
from argparse import Namespace
from itertools import chain, islice

from slabwork.cli.inputs import Commands, add_inputs, add_json, documents, report_losses
from slabwork.cli.terminal import end_progress, print_json

# A document must not steer the terminal. Tabs, line ends and page breaks are its layout.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")


def register(commands: Commands) -> None:
    command = commands.add_parser("text", help="print the text of documents")
    add_inputs(command)
    add_json(command)
    command.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    from slabwork import each
    from slabwork.stages.ingest import ExtractText

    with documents(arguments) as files:
        corpus = each(ExtractText(), on_error="skip")(files).content
        texts = (pair for batch in corpus.batches() for pair in zip(batch.ids, batch.contents(), strict=True))
        if arguments.json:
            print_json({"id": id, "text": text} for id, text in texts)
        else:
            first = list(islice(texts, 2))
            for number, (id, text) in enumerate(chain(first, texts)):
                end_progress()
                title = "\n" * bool(number) + f"==> {id} <==\n" if len(first) > 1 else ""
                shown = _CONTROL.sub(lambda match: repr(match[0])[1:-1], title + text)
                print(shown, end="" if shown.endswith("\n") else "\n")
    return report_losses(corpus)
