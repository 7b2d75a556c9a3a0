"""The lines on which each type checker reports an error, with no plugin."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def output_of(checker, *arguments):
    return subprocess.run([sys.executable, "-m", checker, *arguments], cwd=ROOT, capture_output=True, text=True).stdout


def mypy_errors(*files):
    output = output_of("mypy", "--strict", "--show-absolute-path", *files)
    assert re.search(r"^(Success|Found \d+ errors? in \d+ files? \(checked)", output, re.M), output
    found = re.findall(r"^(.+?):(\d+): error: (.*)", output, re.M)
    # Without its extras, the package has errors of its own, which a user's checker would not report.
    errors = ((Path(file), int(line), message) for file, line, message in found)
    return {(file.name, line): message for file, line, message in errors if not file.is_relative_to(ROOT / "slabwork")}


def pyright_errors(*files):
    report = json.loads(output_of("pyright", "--outputjson", "--pythonpath", sys.executable, *files))
    assert report["summary"]["filesAnalyzed"] == len(files)
    errors = [note for note in report["generalDiagnostics"] if note["severity"] == "error"]
    return {(Path(error["file"]).name, error["range"]["start"]["line"] + 1): error["message"] for error in errors}
