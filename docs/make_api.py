"""Writes docs/api.md from the source of the public modules. Usage: python docs/make_api.py

It parses the source and imports none of it, so the page is the same on every Python and without any extra.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "api.md"
MODULES = [
    "slabwork", "slabwork.stages.ingest", "slabwork.stages.text", "slabwork.stages.nlp", "slabwork.stages.lsa",
    "slabwork.stages.sla", "slabwork.backends", "slabwork.formats", "slabwork.testing", "slabwork.scaling",
    "slabwork.slabs", "slabwork.dsl",
]  # fmt: skip
SPECIAL_METHODS = {"__init__", "__call__", "__getitem__", "__iter__", "__rshift__"}
STAGE_METHODS = {"annotate", "annotate_batch", "convert", "convert_batch", "objection", "resource_key", "setup"}
MARKS = {"property", "cached_property", "classmethod", "staticmethod"}
WIDTH = 110


@cache
def file_of(module: str) -> Path:
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def tree_of(module: str) -> ast.Module:
    return ast.parse(file_of(module).read_text(encoding="utf-8"))


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Those that a type checker sees."""
    for node in body:
        yield from statements(node.body) if isinstance(node, ast.If) else [node]


def name_of(node: ast.stmt) -> str:
    match node:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
            return name
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return ""


def public_names(module: str) -> list[str]:
    body = list(statements(tree_of(module).body))
    (listed,) = (node.value for node in body if isinstance(node, ast.Assign) and name_of(node) == "__all__")
    # `import X as X` is how a name that needs an extra is public without being in `__all__`.
    aliases = (alias for node in body if isinstance(node, ast.ImportFrom) for alias in node.names)
    return sorted({*ast.literal_eval(listed), *(alias.name for alias in aliases if alias.asname == alias.name)})


def home_of(module: str, name: str) -> str:
    """The module that defines a name or, if it names a module, that one."""
    for node in statements(tree_of(module).body):
        if name_of(node) == name:
            return module
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            inner = f"{node.module}.{name}"
            return inner if node.module == module else home_of(str(node.module), name)
    raise LookupError(f"{module} lists {name}, and neither defines nor imports it.")


def docstring(text: str | None, indent: str) -> list[str]:
    lines = f'"""{text}"""'.splitlines() if text else []
    return [(indent + line.strip()).rstrip() for line in lines]


def function(node: ast.FunctionDef, indent: str) -> list[str]:
    lines = [f"{indent}@{mark}" for mark in map(ast.unparse, node.decorator_list) if mark in MARKS]
    arguments, result = ast.unparse(node.args), f" -> {ast.unparse(node.returns)}" if node.returns else ""
    text = docstring(ast.get_docstring(node), indent + "    ")
    end = f"){result}:" + ("" if text else " ...")
    head = f"{indent}def {node.name}("
    if len(head + arguments + end) <= WIDTH:
        return [*lines, head + arguments + end, *text]
    return [*lines, head, *(f"{indent}    {line}" for line in wrapped(arguments)), indent + end, *text]


def wrapped(arguments: str) -> list[str]:
    lines = [""]
    for argument in re.split(r"(?<=,) (?=[*/]|\w+:)", arguments):
        if lines[-1] and len(lines[-1] + argument) > WIDTH - 8:
            lines.append("")
        lines[-1] = f"{lines[-1]} {argument}".lstrip()
    return lines


def outline(body: list[ast.stmt], names: set[str], indent: str = "") -> list[str]:
    """The named definitions, without their code. Overloads stand for their implementation."""
    lines: list[str] = []
    overloaded: set[str] = set()
    for node, following in pairwise([*statements(body), ast.Pass()]):
        if (name := name_of(node)) not in names:
            continue
        if isinstance(node, ast.FunctionDef):
            decorators = set(map(ast.unparse, node.decorator_list))
            if "overload" in decorators:
                overloaded.add(name)
            elif name in overloaded:
                lines += [f"{indent}# {line}".rstrip() for line in (ast.get_docstring(node) or "").splitlines()]
                continue
            lines += function(node, indent)
        elif isinstance(node, ast.ClassDef):
            bases, own = flattened(node, body)
            members = {name for name in map(name_of, own) if is_public(name)}
            if "Settings" in bases:
                members -= STAGE_METHODS
            inner = docstring(ast.get_docstring(node), indent + "    ") + outline(own, members, indent + "    ")
            head = f"{name}({', '.join(bases)})" if bases else name
            lines += [f"{indent}class {head}:" + ("" if inner else " ..."), *inner]
        else:
            code = ast.unparse(node)
            lines.append(indent + (code if len(code) <= 2 * WIDTH else f"{code.partition(' = ')[0]} = ..."))
            if isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant):
                lines += docstring(str(following.value.value), indent)
    return lines


def flattened(cls: ast.ClassDef, neighbours: list[ast.stmt]) -> tuple[list[str], list[ast.stmt]]:
    """A class's bases and members. A private base has no entry, so its own are put in its place."""
    private = {node.name: node for node in neighbours if isinstance(node, ast.ClassDef) and not is_public(node.name)}
    bases: list[str] = []
    members = list(statements(cls.body))
    for base in map(ast.unparse, cls.bases):
        hidden = private.get(base.partition("[")[0])
        further, inherited = flattened(hidden, neighbours) if hidden else ([base], [])
        bases += further
        members = [*(member for member in inherited if name_of(member) not in map(name_of, members)), *members]
    return bases, members


def is_public(name: str) -> bool:
    return name in SPECIAL_METHODS or (bool(name) and not name.startswith("_") and name != "model_config")


def entry(home: str, name: str) -> str:
    tree = tree_of(home)
    lines = outline(tree.body, {name})
    if not lines:  # It is a module.
        lines = outline(tree.body, {name_of(node) for node in tree.body if isinstance(node, ast.ClassDef)})
    source = file_of(home).relative_to(ROOT).as_posix()
    return "\n".join([f"### [`{name}`](../{source})\n", "```pyi", *lines, "```"])


def reference() -> str:
    parts = [
        "# API reference",
        "`python docs/make_api.py` makes this page from the source. Each name links to its file. A stage's base class "
        "says what it needs and what it adds, and its fields are its settings.",
        "\n".join(f"- [`{name}`](#{name.replace('.', '')}): {ast.get_docstring(tree_of(name))}" for name in MODULES),
    ]
    shown: set[tuple[str, str]] = set()
    for module in MODULES:
        found = [(home_of(module, name), name) for name in public_names(module)]
        parts.append(f"## {module}")
        if again := [f"`{name}`" for home, name in found if (home, name) in shown]:
            parts.append(f"Also here, and described above: {', '.join(again)}.")
        parts += [entry(home, name) for home, name in found if (home, name) not in shown]
        shown.update(found)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
