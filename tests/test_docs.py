"""The manual against the code: its links, files, commands, flags and settings. And the docstrings."""

import argparse
import doctest
import importlib
import re
import shlex
from pathlib import Path

import msgspec
import pytest
from quadwatch.jobs import cli
from quadwatch.jobs.settings import RunSettings

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())
WITH_EXAMPLES = [
    file
    for folder in ("api", "dashboard", "formats", "jobs", "models")
    for file in sorted((ROOT / folder).rglob("*.py"))
    if ">>> " in file.read_text()
]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def flags(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            yield from (flag for below in action.choices.values() for flag in flags(below))


def setting_names(section):
    for name, value in msgspec.structs.asdict(section).items():
        yield from setting_names(value) if isinstance(value, msgspec.Struct) else [name]


@each_page
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


@each_page
def test_the_source_files_that_it_names_exist(page):
    folders = "api|benchmarks|dashboard|flink-conf|formats|jobs|models|operators|tests"
    named = re.findall(rf"(?<![\w/-])(?:{folders})/[\w/-]*(?:\.[a-z]+)?", PAGES[page])
    assert [name for name in named if not (ROOT / name).exists()] == []


@each_page
def test_its_example_commands_parse(page):
    parser = cli._parser()
    for block in re.findall(r"```(?:sh|console)\n(.*?)```", PAGES[page].replace("\\\n", ""), re.DOTALL):
        for line in re.findall(r"(?:^|[|$] )quadwatch ([^#>&|\n]*)", block, re.MULTILINE):
            assert parser.parse_args(shlex.split(re.sub(r"[][]", "", line))).command


@pytest.mark.parametrize("file", WITH_EXAMPLES, ids=lambda file: file.name)
def test_the_examples_in_docstrings_give_what_they_show(file):
    name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(importlib.import_module(f"quadwatch.{name}"))
    assert attempted and not failed


def test_every_flag_and_setting_is_in_the_manual():
    """A flag may go by the name of its setting."""
    names = {flag.lstrip("-") for flag in flags(cli._parser()) if flag != "-h"} | {
        *setting_names(RunSettings())
    }
    words = set(re.findall(r"\w[\w-]*", MANUAL))
    assert sorted(name for name in names if not {name, name.replace("-", "_")} & words) == []
