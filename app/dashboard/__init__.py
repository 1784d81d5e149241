"""The browser dashboard: static files that use the public REST API, and the same pages' parts as one HTML report."""

import importlib.util
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from ..figures import Figure
from ..jobs.model import Job

STATIC = Path(__file__).with_name("static")
_REPORT_MODULES = ("dom.js", "plots.js", "results.js", "report.js")  # each after those that it imports


def plotly_script() -> Path:
    """Found without importing Plotly, which is slow and not otherwise needed."""
    package = importlib.util.find_spec("plotly")
    assert package and package.origin
    return Path(package.origin).with_name("package_data") / "plotly.min.js"


def report_page(job: Job, figures: Sequence[Figure]) -> str:
    """One page that needs no server and no other file."""
    data = TypeAdapter(tuple[Job, Sequence[Figure]]).dump_json((job, figures)).decode().replace("<", "\\u003c")
    modules = "\n".join((STATIC / name).read_text("utf-8") for name in _REPORT_MODULES)
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>xctune</title><link rel="icon" href="data:,">
<style>{(STATIC / "style.css").read_text("utf-8")}</style></head>
<body><main></main>
<script type="application/json" id="data">{data}</script>
<script>{plotly_script().read_text("utf-8")}</script>
<script type="module">{re.sub(r"^import .*;$|^export ", "", modules, flags=re.MULTILINE)}</script>
</body></html>
"""
