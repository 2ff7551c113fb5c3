"""How well the photo filters and the coherence scorers judge real photos, with the real weights.

PHOTOS is a folder with a MANIFEST.csv, laid out as docs/photo-coherence.md says.
"""

import argparse
import csv
import io
import re
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageDraw, ImageEnhance, ImageOps
from quadwatch.formats.photo_folders import read_photo
from quadwatch.models.event import Check
from quadwatch.models.photos.coherence import Coherence, preferred, similarity
from quadwatch.models.photos.coherence_settings import MIN_PHOTOS, AutoencoderSettings, CoherenceSettings
from quadwatch.models.photos.duplicates import MIN_LIKENESS, fingerprint, likeness, originals
from quadwatch.models.photos.examiner import Examiner, thumbnail
from quadwatch.models.photos.facts import PhotoFacts
from quadwatch.models.photos.image import decode
from sklearn.metrics import roc_auc_score

EVENTS = ("cufed/", "mediaeval/sandy_real")
UNRELATED = ("coco/no_person", "everyday/", "memes/")
PEOPLE = ("coco/person",)
DEFAULTS = CoherenceSettings()

Group = list[str]
Facts = dict[str, PhotoFacts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, metavar="PHOTOS")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keeps the photos' facts between runs")
    parser.add_argument(
        "--groups", type=int, help="of each kind and size (default: 3000, or 30 for the autoencoder)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--autoencoder", nargs="+", metavar="JSON", help='only these settings, such as "{}"')
    options = parser.parse_args()
    with (options.photos / "MANIFEST.csv").open() as manifest:
        notes = {row["file"]: row["note"] for row in csv.DictReader(manifest)}
    facts = examined(options.photos, under(notes, EVENTS + UNRELATED + PEOPLE), options.cache)
    if options.autoencoder:
        for text in options.autoencoder:
            settings = msgspec.json.decode(text, type=AutoencoderSettings)
            report_autoencoder(options.photos, facts, settings, options.groups or 30, options.seed)
    else:
        report_people(facts, notes)
        report_reposts(options.photos, facts)
        report_embedding(facts, options.groups or 3000, options.seed)


def under(files: Iterable[str], folders: tuple[str, ...]) -> list[str]:
    return sorted(file for file in files if file.startswith(folders))


def examined(root: Path, files: list[str], cache: Path | None) -> Facts:
    if cache and cache.exists():
        return msgspec.msgpack.decode(cache.read_bytes(), type=Facts)
    facts = dict(zip(files, Examiner(DEFAULTS).examine([read_photo(root / f) for f in files]), strict=True))
    if cache:
        cache.write_bytes(msgspec.msgpack.encode(facts))
    return facts


def report_people(facts: Facts, notes: dict[str, str]) -> None:
    files = under(facts, ("coco/",))
    true = np.array([float(re.findall(r"largest_person_box=([\d.]+)", notes[file])[0]) for file in files])
    large = true > DEFAULTS.max_person_share
    agrees = np.array([facts[file].mostly_people(DEFAULTS) for file in files]) == large
    print(
        f"Person filter against COCO's largest box: {agrees.mean():.3f} of {len(files)} photos, "
        f"{agrees[true > 0].mean():.3f} of {(true > 0).sum()} with people, "
        f"{agrees[large].mean():.3f} of {large.sum()} with a large person"
    )


def report_reposts(root: Path, facts: Facts) -> None:
    found: dict[str, list[bool]] = {}
    for file in under(facts, EVENTS)[::3]:
        for name, repost in reposts(Image.fromarray(read_photo(root / file))).items():
            repost.save(data := io.BytesIO(), "JPEG", quality=30 if name == "recompressed" else 75)
            pair = [facts[file].fingerprint, fingerprint(decode(data.getvalue()))]
            found.setdefault(name, []).append(likeness(pair)[0, 1] >= MIN_LIKENESS)
    shares = ", ".join(f"{name} {np.mean(hits):.2f}" for name, hits in found.items())
    print(f"Reposts found, of {len(found['recompressed'])} each: {shares}")
    for name, folders in ("events'", EVENTS), ("unrelated", UNRELATED):
        files = under(facts, folders)
        alike = np.tril(likeness([facts[file].fingerprint for file in files]) >= MIN_LIKENESS, -1).sum()
        print(f"Taken for reposts: {alike} of {len(files) * (len(files) - 1) // 2:,} pairs of {name} photos")


def reposts(photo: Image.Image) -> dict[str, Image.Image]:
    width, height = photo.size
    captioned = photo.copy()
    for top in 0.03, 0.82:
        style = {"font_size": height // 8, "fill": "white", "stroke_width": 2, "stroke_fill": "black"}
        ImageDraw.Draw(captioned).text((width / 20, top * height), "LOOK AT THIS", **style)
    return {
        "recompressed": photo,
        "a third the size": photo.reduce(3),
        "cropped by 15%": photo.crop((0.12 * width, 0.03 * height, 0.97 * width, 0.88 * height)),
        "cut square": ImageOps.fit(photo, (400, 400)),
        "framed": ImageOps.expand(photo, width // 15, "white"),
        "captioned": captioned,
        "tinted": ImageEnhance.Contrast(ImageEnhance.Color(photo).enhance(0.2)).enhance(1.4),
    }


def events_in(files: Iterable[str]) -> list[list[str]]:
    events: dict[str, list[str]] = {}
    for file in under(files, EVENTS):
        events.setdefault(file.split("/")[1], []).append(file)
    return list(events.values())


def draw(sources: Iterable[list[str]], size: int, count: int, random: np.random.Generator) -> list[Group]:
    """The sources that are large enough take turns."""
    large = [files for files in sources if len(files) >= size]
    return [random.choice(large[n % len(large)], size, replace=False).tolist() for n in range(count)]


def checked(groups: list[Group], facts: Facts, settings: CoherenceSettings) -> list[Check]:
    return Coherence(settings).check([[facts[file] for file in group] for group in groups])


def figures(checks: list[Check], name: str = "score") -> list[float]:
    return [check.figures[name] for check in checks if check.verdict != "abstain"]


def auc(high: list[float], low: list[float]) -> float:
    return float(roc_auc_score([1] * len(high) + [0] * len(low), high + low))


def passed(checks: list[Check]) -> float:
    return float(np.mean([check.verdict != "fail" for check in checks]))


def similarities(groups: list[Group], facts: Facts, settings: CoherenceSettings) -> np.ndarray:
    """NaN where the check abstains. The groups hold no reposts, so the search for them is left out."""
    photos = ([facts[file] for file in group] for group in groups)
    chosen = ([group[at] for at in preferred(group, settings)] for group in photos)
    return np.array([similarity(group) if len(group) >= MIN_PHOTOS else np.nan for group in chosen])


def report_embedding(facts: Facts, count: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    pool, events = under(facts, UNRELATED), under(facts, EVENTS)
    events = [events[at] for at in originals([facts[file].fingerprint for file in events])]
    tuning = similarities(draw([pool[::2]], 3, 4 * count, random), facts, DEFAULTS)
    print(
        f"\n{DEFAULTS.min_similarity} rejects {np.mean(tuning < DEFAULTS.min_similarity):.3f} of groups of "
        "three from the half of the unrelated photos that it was chosen on. Below: the other half"
    )
    sandy = under(events, EVENTS[1:])
    print("photos people   AUC  kept abstained rejected | kept: Sandy by scene, mixed | strangers rejected")
    for size in 3, 6, 12:
        sources = (events_in(events), [pool[1::2]], events_in(sandy), [sandy], [under(facts, PEOPLE)])
        kinds = [draw(source, size, count, random) for source in sources]
        for rule in "spare", "drop", "keep":
            scores = [similarities(kind, facts, replace(DEFAULTS, people=rule)) for kind in kinds]
            event, unrelated, scenes, mixed, strangers = (
                np.mean(s < DEFAULTS.min_similarity) for s in scores
            )
            print(
                f"{size:6} {rule:6} {auc(*(s[~np.isnan(s)].tolist() for s in scores[:2])):.3f} "
                f"{1 - event:5.3f} {np.isnan(scores[0]).mean():9.3f} {unrelated:8.3f} | "
                f"{1 - scenes:20.3f} {1 - mixed:6.3f} | {strangers:.3f}",
                flush=True,
            )


def report_autoencoder(root: Path, facts: Facts, wanted: AutoencoderSettings, count: int, seed: int) -> None:
    """Groups of six, drawn from what the paper's person filter leaves."""
    random = np.random.default_rng(seed)
    scenes = [file for file in facts if not facts[file].mostly_people(DEFAULTS)]
    kinds = [draw(s, 6, count, random) for s in (events_in(scenes), [under(scenes, UNRELATED)])]
    facts = {
        file: replace(facts[file], thumbnail=thumbnail(read_photo(root / file), wanted.photo_px))
        for file in {file for kind in kinds for group in kind for file in group}
    }
    started = time.process_time()
    settings = replace(DEFAULTS.as_in_paper(), autoencoder=wanted)
    event, unrelated = (checked(kind, facts, settings) for kind in kinds)
    seconds = (time.process_time() - started) / (2 * count)
    aucs = ", ".join(
        f"{name} {auc(figures(unrelated, name), figures(event, name)):.2f}"
        for name in ("mean_ratio", "median_ratio", "variance_ratio")
    )
    medians = " against ".join(f"{np.median(figures(c, 'mean_ratio')):.2f}" for c in (event, unrelated))
    beside = auc(*(figures(checked(kind, facts, DEFAULTS)) for kind in kinds))
    print(
        f"{wanted}\n  AUC: {aucs} (embedding {beside:.3f}); median R {medians}; "
        f"kept {passed(event):.2f}, rejected {1 - passed(unrelated):.2f}; "
        f"{seconds:.1f} core-seconds a group",
        flush=True,
    )


if __name__ == "__main__":
    main()
