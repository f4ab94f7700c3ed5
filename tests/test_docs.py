"""Every Python snippet of the README and the docs runs, in a folder that holds the vault example's fixed twin."""

import re
import shutil
import textwrap

import pytest

from praxis_fuzz import Ctx, Profiler
from support import ROOT, folder_of, praxis

SNIPPETS = {
    f"{page.stem}-{number}": textwrap.dedent(source)
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, source in enumerate(re.findall(r"^ *```py(?:thon)?\n(.*?)^ *```", page.read_text(), re.M | re.S), 1)
}


def test_there_are_snippets():
    assert len(SNIPPETS) >= 5


@pytest.mark.parametrize("name", SNIPPETS)
def test_snippet_runs(name, tmp_path, monkeypatch):
    source, vault = SNIPPETS[name], folder_of("vault")
    for old, new in (("fixed.toml", "praxis.toml"), ("fixed.so",) * 2, ("idl.json",) * 2, ("fuzz.py",) * 2):
        shutil.copy(vault / old, tmp_path / new)
    (tmp_path / "harness").symlink_to(ROOT / "harness")  # for snippets that name another example
    (tmp_path / "test_snippet.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    if "def configure(" in source:
        ctx = Ctx.from_config("praxis.toml", harness="test_snippet.py", seed=1, iterations=300)
        assert ctx.run() == []
        assert all(each.successes for each in ctx.summary.instructions.values())
    elif "def test_" in source:
        run = praxis("test", "--cases", 20)
        assert run.returncode == 0, run.stdout + run.stderr
    else:
        exec(source, names_for_fragments())


def names_for_fragments():
    """What a snippet may use without defining it."""
    ctx, profiler = Ctx.from_config("praxis.toml", iterations=50), Profiler("vault")
    profiler.record("initialize", ctx.call("initialize"))
    return {"ctx": ctx, "svm": ctx.svm, "deposit": ctx.instruction("deposit"), "profiler": profiler}
