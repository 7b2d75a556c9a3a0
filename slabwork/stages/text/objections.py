"""The order rule that every tokenizer shares, and that types cannot state."""

from collections.abc import Sequence

from slabwork.dsl import Filter, Stage
from slabwork.stages.text.annotations import Term, Token


def to_new_tokens(tokenizer: Stage, earlier: Sequence[Stage]) -> str | None:
    """Terms and tags stand one to a token, so other tokens must not take their tokens' place."""
    tokenizers = [
        stage for stage in earlier if Token in stage.signature().gives.layers and not isinstance(stage, Filter)
    ]
    if not tokenizers or tokenizers[-1] == tokenizer:
        return None
    for stage in earlier:
        needs, gives = stage.signature()
        is_ours = type(stage).__module__.startswith("slabwork.stages.") and not isinstance(stage, Filter)
        if Term in gives.layers or (is_ours and Token in needs.layers):
            name = stage.stage_name
            return f"{tokenizer.stage_name} would replace the tokens that {name} worked on. Put it before {name}()."
    return None
