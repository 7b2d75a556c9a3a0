"""The optional parts, and the line that installs a missing one."""

import shlex
import sys
from importlib.util import find_spec

from slabwork.errors import SlabworkError

MODULES = {
    "huggingface": ("torch", "transformers"),
    "mpi": ("mpi4py",),
    "plot": ("matplotlib",),
    "primme": ("primme",),
    "processes": ("multiprocess",),
    "serve": ("fastapi", "httptools", "psutil", "uvicorn"),
    "sklearn": ("sklearn",),
    "spacy": ("spacy",),
    "spark": ("pyspark",),
}
_NOTES = {"primme": "It is compiled as it installs. Outside a uv checkout it needs a BLAS (Debian: libopenblas-dev)."}


def missing(extra: str) -> list[str]:
    return [module for module in MODULES[extra] if find_spec(module) is None]


def require(extra: str, error: type[Exception] = SlabworkError) -> None:
    if modules := missing(extra):
        problem = f"This needs the {extra} extra, and {', '.join(modules)} cannot be found. Install it with:"
        raise error("\n".join(filter(None, [problem, f"  {install_line(extra)}", _NOTES.get(extra)])))


def install_line(extra: str) -> str:
    """Names the extra's own packages: `slabwork[extra]` could fetch a stranger's project of that name."""
    import json
    from importlib.metadata import distributions
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    for installed in distributions(name="slabwork"):
        requirements = (requirement.replace('"', "'").partition(";") for requirement in installed.requires or ())
        if packages := [package.strip() for package, _, marker in requirements if f"extra == '{extra}'" in marker]:
            if (installed.read_text("INSTALLER") or "").strip() != "uv":
                return shlex.join([sys.executable, "-m", "pip", "install", *packages])
            origin = json.loads(installed.read_text("direct_url.json") or "{}")
            # The checkout's settings are what lets uv build primme.
            checkout = ["--directory", url2pathname(urlsplit(origin["url"]).path)] if "dir_info" in origin else []
            return shlex.join(["uv", *checkout, "pip", "install", "--python", sys.executable, *packages])
    return f"pip install '.[{extra}]'  # in the checkout"
