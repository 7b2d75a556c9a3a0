"""Rewords mypy's error for a misordered pipeline. It changes no verdict: the types alone decide.

In mypy.ini: `plugins = slabwork.mypy_plugin`
"""

from collections.abc import Callable

from mypy import errorcodes
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import CallExpr, Expression, RefExpr
from mypy.plugin import MethodSigContext, Plugin
from mypy.subtypes import is_subtype
from mypy.types import AnyType, FunctionLike, Instance, Type, TypeOfAny, flatten_nested_unions, get_proper_type

_OPERATORS = ("slabwork.dsl.chain.Pipeline.__rshift__", "slabwork.dsl.chain.Conversion.__rshift__")
_STAGES = ("slabwork.dsl.stage.Annotator", "slabwork.dsl.stage.Converter")
_SLAB = "slabwork.slabs.slab.SlabOf"
_CORPUS = "slabwork.dsl.corpus.Corpus"


class OrderPlugin(Plugin):
    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        return _reword if fullname in _OPERATORS else None


def plugin(version: str) -> type[Plugin]:
    return OrderPlugin


def _reword(context: MethodSigContext) -> FunctionLike:
    signature, chain = context.default_signature, context.type
    if not isinstance(chain, Instance) or [len(given) for given in context.args] != [1]:
        return signature
    expression = context.args[0][0]
    stage = _arguments(context.api.get_expression_type(expression), *_STAGES)
    needs = _arguments(stage[0], _SLAB) if stage else ()
    if not needs or not (missing := _missing(chain.args[1:], needs)):
        return signature
    message = f"{_name(expression)} needs {' and '.join(missing)}, which no earlier stage adds"
    context.api.fail(message, expression, code=errorcodes.OPERATOR)
    anything = AnyType(TypeOfAny.from_error)  # So that mypy does not say the same in its own words.
    return signature.copy_modified(arg_types=[anything], ret_type=anything, variables=[])


def _arguments(form: Type, *names: str) -> tuple[Type, ...]:
    """What a type gives to the first of these generic classes that it derives from."""
    instance = get_proper_type(form)
    if not isinstance(instance, Instance):
        return ()
    bases = (base for base in instance.type.mro if base.fullname in names)
    return next((map_instance_to_supertype(instance, base).args for base in bases), ())


def _missing(has: tuple[Type, ...], needs: tuple[Type, ...]) -> list[str]:
    """Each tuple is a slab's content and its evidence. The layers of a corpus's documents come first."""
    documents = [_arguments(slab, _SLAB) for side in (has, needs) for slab in _arguments(side[0], _CORPUS)]
    missing = _missing(*documents) if len(documents) == 2 and all(documents) else []
    for evidence in map(get_proper_type, flatten_nested_unions([needs[1]])):
        if isinstance(evidence, Instance) and evidence.args and not is_subtype(evidence, has[1]):
            kind = get_proper_type(evidence.args[0])
            missing += [kind.type.name] if isinstance(kind, Instance) else []
    return missing


def _name(stage: Expression) -> str:
    named = stage.callee if isinstance(stage, CallExpr) else stage
    return str(getattr(named, "name", "")) if isinstance(named, RefExpr) else "This stage"
