"""The docs' examples run, and the generated reference is current."""

import re
import runpy

from harness import ROOT
from tdcore.experiments import files
from tdlab import limits

DOCS = ROOT / "docs"


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / name).read_text(encoding="utf-8"), re.S)


def test_the_librarys_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("library.md", "python")), names)
    assert names["result"].mean("return").shape == (2, 3, 100)


def test_the_example_file_opens():
    document = files.read(blocks("formats.md", "toml")[0].encode())
    limits.check_document(document)
    assert document.resume().rates["epsilon"] == 0


def test_the_settings_reference_is_current():
    made = runpy.run_path(str(DOCS / "make.py"))["settings_page"]()
    assert (DOCS / "settings.md").read_text(encoding="utf-8") == made, "run docs/make.py settings"


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
