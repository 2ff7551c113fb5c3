"""How well zero-shot names events, and tells their posts from everyday talk, with and without the glossary.

    python benchmarks/categories.py [--groups GROUPS] [--list] [NAME POSTS TRUTH ...]

An event is named from its labelled posts, so detection plays no part. Each source is cut in two by time.
Without the glossary, the posts are read as those of a language that it lacks. The model-written posts
of category_posts.toml are always tried, one at a time.
"""

import argparse
import gzip
import json
import time
import tomllib
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from quadwatch.models.text import embedding
from quadwatch.models.text.categories import INCIDENTS, Categories
from quadwatch.models.text.glossary import find_concepts
from quadwatch.models.text.terms import tokenise
from quadwatch.models.topics.settings import NO_CATEGORY, CategorySettings
from sklearn.metrics import roc_auc_score

CATEGORIES_OF_LABEL = {
    "incident": INCIDENTS,
    "gathering": ("conference", "crowd", "protest"),
    "entertainment": ("concert", "crowd"),
    "sport": ("sport",),
}
OUTCOMES = ("right", NO_CATEGORY, "wrong", "false incident", "false private", "incident", "private")
"""The last two count the incidents that got any incident's name, and the private occasions withheld."""
BATCH_POSTS = 2000


class Case(NamedTuple):
    texts: list[str]
    label: str

    def fitting(self):
        return CATEGORIES_OF_LABEL.get(self.label, (self.label,))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", nargs="*")
    parser.add_argument("--groups", type=Path)
    parser.add_argument("--list", action="store_true", help="print the mistakes in the first halves")
    options = parser.parse_args()
    sources, talk = written_posts()
    for name, posts, truth in zip(*[iter(options.streams)] * 3, strict=True):
        cases, talk[name] = read_stream(Path(posts), Path(truth))
        sources |= halves(name, cases)
    if options.groups:
        groups = sorted(read(options.groups), key=lambda group: min(post["time"] for post in group["posts"]))
        cases = [Case([post["text"] for post in group["posts"]], group["label"]) for group in groups]
        sources |= halves("groups", cases)
        talk["groups"] = [(text, case.label != "no_event") for case in cases for text in case.texts]

    categories = Categories(CategorySettings())
    print("Each cell: with the glossary / without it\n")
    print_row("Source", "Events", "Incidents", "Private", *OUTCOMES)
    for source, cases in sources.items():
        named = [name_all(categories, cases, glossary) for glossary in (True, False)]
        tallies = [tally(categories, cases, names) for names in named]
        cells = (" / ".join(str(each[key]) for each in tallies) for key in OUTCOMES)
        print_row(source, len(cases), tallies[0]["Incidents"], tallies[0]["Private"], *cells)
        if options.list and source.endswith("first half"):
            for case, name in zip(cases, named[0], strict=True):
                if name not in case.fitting():
                    print(f"  {case.label} as {name}: {' | '.join(case.texts)[:240]!r}")

    print_row("\nSource", "Posts", "Area under the ROC curve of event minus everyday meaning")
    for source, posts in talk.items():
        texts, is_event = zip(*posts, strict=True)
        meanings = [categories.read_meaning(embed(texts, glossary)) for glossary in (True, False)]
        areas = [roc_auc_score(is_event, event - everyday) for event, _, everyday in meanings]
        print_row(source, len(texts), " / ".join(f"{area:.3f}" for area in areas))
    print_cost(categories, [text for posts in talk.values() for text, _ in posts])


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def written_posts():
    languages = tomllib.loads(Path(__file__).with_name("category_posts.toml").read_text("utf-8"))
    pairs = [pair for language in languages.values() for pair in language.items()]
    sources = {
        f"written, {part}": [Case([texts[i]], label) for label, texts in pairs if label != "everyday"]
        for i, part in enumerate(("first half", "second half"))
    }
    public = [pair for pair in pairs if pair[0] not in ("birthday", "wedding")]
    return sources, {"written": [(text, label != "everyday") for label, texts in public for text in texts]}


def read_stream(posts, truth):
    """Its events in order of time, and whether each post is of one. Unsure entries and feeds are left out."""
    posts, entries = {post["id"]: post for post in read(posts)}, read(truth)
    events = [entry for entry in entries if entry["kind"] == "event"]
    events.sort(key=lambda event: min(posts[post_id]["time"] for post_id in event["post_ids"]))
    cases = [Case([posts[i]["text"] for i in event["post_ids"]], event["category"]) for event in events]
    kinds = {post_id: entry["kind"] for entry in entries for post_id in entry["post_ids"]}
    return cases, [
        (post["text"], i in kinds) for i, post in posts.items() if kinds.get(i, "event") == "event"
    ]


def halves(name, cases):
    cases = [case for case in cases if case.label in CATEGORIES_OF_LABEL]
    return {f"{name}, first half": cases[: len(cases) // 2], f"{name}, second half": cases[len(cases) // 2 :]}


def embed(texts, glossary):
    no_concepts = patch.object(embedding, "find_concepts", lambda tokens: find_concepts(tokens) & False)
    with nullcontext() if glossary else no_concepts:
        return embedding.embed(tokenise(texts))


def name_all(categories, cases, glossary):
    return [categories.categorise(embed(case.texts, glossary).sum(axis=0)) for case in cases]


def tally(categories, cases, names):
    counts = Counter()
    for case, name in zip(cases, names, strict=True):
        is_incident, is_wrong = case.label in ("incident", *INCIDENTS), name not in case.fitting()
        counts[name if name == NO_CATEGORY else "wrong" if is_wrong else "right"] += 1
        counts["false incident"] += is_wrong and name in INCIDENTS and not is_incident
        counts["false private"] += is_wrong and categories.is_private(name)
        counts["Incidents"] += is_incident
        counts["incident"] += is_incident and name in INCIDENTS
        counts["Private"] += categories.is_private(case.label)
        counts["private"] += categories.is_private(case.label) and categories.is_private(name)
    return counts


def print_cost(categories, texts):
    batches = [tokenise(texts[at : at + BATCH_POSTS]) for at in range(0, len(texts), BATCH_POSTS)]
    start = time.process_time()
    for tokens in batches:
        categories.read_meaning(embedding.embed(tokens))
    print(
        f"\nA post's vector and meaning take {1e6 * (time.process_time() - start) / len(texts):.1f} µs of CPU"
    )


def print_row(*cells):
    print(*cells, sep=" | ")


if __name__ == "__main__":
    main()
