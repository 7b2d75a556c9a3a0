"""The two kinds of stage. Each says in its type alone what it reads and what it gives."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from inspect import signature as parameters_of
from typing import Any, Generic, Protocol, TypeVar, cast, get_type_hints
from uuid import uuid4
from weakref import WeakKeyDictionary

from slabwork.dsl.signature import Shape, Signature, arguments_of
from slabwork.dsl.worker import worker
from slabwork.errors import FilteredOutError, NoTextError, PipelineError
from slabwork.slabs import Batch, SlabOf

In = TypeVar("In", bound=SlabOf[Any, Any])
Out = TypeVar("Out", bound=SlabOf[Any, Any])
In_contra = TypeVar("In_contra", bound=SlabOf[Any, Any], contravariant=True)
Out_co = TypeVar("Out_co", bound=SlabOf[Any, Any], covariant=True)
R_co = TypeVar("R_co", covariant=True)
T = TypeVar("T")
R = TypeVar("R")

defined: "WeakKeyDictionary[type[Stage] | Stage, None]" = WeakKeyDictionary()
"""Every stage class and decorated function, oldest first, so that an error can suggest one."""


class _HasSetup(Protocol[R_co]):
    def setup(self) -> R_co: ...


class PartialBatchError(Exception):
    """Raised by a batch stage that failed on some documents, so that the others need not be run again."""

    def __init__(self, finished: Batch[Any], errors: Mapping[int, Exception]) -> None:
        super().__init__(finished, errors)
        self.finished = finished
        self.errors = errors


def attempt_each(
    function: Callable[[T], R], items: Iterable[T], *, stop_early: bool = False
) -> tuple[list[R], dict[int, Exception]]:
    """The results of the items that succeed, and the errors of the others by position."""
    results: list[R] = []
    errors: dict[int, Exception] = {}
    for position, item in enumerate(items):
        worker.check_cancelled()
        try:
            results.append(function(item))
        except PipelineError:
            raise
        except Exception as error:
            errors[position] = error
            if stop_early and not isinstance(error, NoTextError | FilteredOutError):
                break
    return results, errors


class Stage:
    """What annotators and converters share."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        defined[cls] = None

    @property
    def stage_name(self) -> str:
        return type(self).__name__

    def signature(self) -> Signature:
        """Read from the class's type arguments. A stage whose layers depend on its settings overrides this."""
        if (found := class_signature(type(self))) is None:
            raise PipelineError(
                f"{self.stage_name} does not say what it reads and gives. "
                f"Write: class {self.stage_name}(Annotator[Slab[str, Needed], Slab[str, Added]])"
            )
        return found

    def objection(self, earlier: Sequence["Stage"]) -> str | None:
        """Why this stage must not follow those, where types cannot say it. `earlier` ran on the same content."""
        return None

    def setup(self) -> object:
        """Makes the stage's resource, such as a model. Each worker calls it once, on first use."""
        return None

    def teardown(self, resource: Any) -> None:
        """Closes the resource when its worker ends."""
        if callable(close := getattr(resource, "close", None)):
            close()

    def resource(self: _HasSetup[R]) -> R:
        """This worker's result of `setup`."""
        stage = cast(Stage, self)
        return cast(R, worker.resources.get(stage.resource_key(), stage.setup, stage.teardown))

    def resource_key(self) -> Hashable:
        """The same for every copy of a stage that is sent to a worker."""
        if "_resource_key" not in vars(self):
            vars(self).setdefault("_resource_key", uuid4())
        return cast(Hashable, vars(self)["_resource_key"])


class Annotator(Stage, Generic[In_contra, Out_co]):
    """Reads the layers of `In`, adds those of `Out`, and keeps the rest. Write one of its two methods."""

    def annotate(self, slab: In_contra) -> Out_co:
        _require_one_of(self, Annotator, "annotate", "annotate_batch")
        return _alone(self.annotate_batch, slab)

    def annotate_batch(self, batch: Batch[In_contra]) -> Batch[Out_co]:
        return Batch.of(map(self.annotate, batch))


class Converter(Stage, Generic[In_contra, Out_co]):
    """Changes the content, so that earlier layers no longer apply. Write one of its two methods."""

    def convert(self, slab: In_contra) -> Out_co:
        _require_one_of(self, Converter, "convert", "convert_batch")
        return _alone(self.convert_batch, slab)

    def convert_batch(self, batch: Batch[In_contra]) -> Batch[Out_co]:
        return Batch.of(map(self.convert, batch))


def overrides(stage: Stage, base: type, method: str) -> bool:
    return getattr(type(stage), method) is not getattr(base, method)


def _require_one_of(stage: Stage, base: type, single: str, batched: str) -> None:
    if not overrides(stage, base, batched):
        raise PipelineError(f"{stage.stage_name} must define {single} or {batched}.")


def _alone(method: Callable[[Batch[In]], Batch[Out]], slab: In) -> Out:
    try:
        return method(Batch.of([slab])).slab(0)
    except PartialBatchError as partial:
        raise partial.errors[0] from None


def class_signature(cls: type[Stage]) -> Signature | None:
    return _cached_signature(cast(Any, cls))


@cache
def _cached_signature(cls: Any) -> Signature | None:
    forms = arguments_of(cls, (Annotator, Converter))
    return Signature(*map(Shape.of, forms)) if forms else None


def declared_types(function: Callable[[Any], Any], *, returning: str) -> tuple[Any, Any]:
    """The types of a function's parameter and result."""
    name = function.__name__
    try:
        hints = get_type_hints(function)
    except NameError as error:
        raise PipelineError(f"The types of {name} cannot be resolved: {error}.") from None
    parameter = next(iter(parameters_of(function).parameters), "")
    if parameter not in hints or "return" not in hints:
        example = f"def {name.strip('<>')}(slab: Slab[str, Needed]) -> {returning}"
        raise PipelineError(f"{name} does not say what it reads and gives. Write: {example}")
    return hints[parameter], hints["return"]


class _Function(Annotator[Any, Any]):
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._signature = Signature(*map(Shape.of, declared_types(function, returning="Slab[str, Added]")))
        defined[self] = None

    @property
    def stage_name(self) -> str:
        return self.function.__name__

    def signature(self) -> Signature:
        return self._signature

    def annotate(self, slab: Any) -> Any:
        return self.function(slab)

    def __repr__(self) -> str:
        return self.stage_name


def annotator(function: Callable[[In], Out]) -> Annotator[In, Out]:
    """Makes a stage of a function from slab to slab."""
    return _Function(function)
