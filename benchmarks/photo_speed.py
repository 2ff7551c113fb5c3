"""Seconds per candidate of ten photos, filters included, beside a plain one-at-a-time loop.

The photos are generated, and decoded beforehand. With --gpu the networks are the real architectures with
seeded random weights, so the run needs no network, Flink or Java, and says nothing about quality.
"""

import argparse
import copy
import os
import platform
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from quadwatch.models.errors import InputError
from quadwatch.models.photos import embedding, people
from quadwatch.models.photos.coherence import Coherence, similarity, usable
from quadwatch.models.photos.coherence_settings import CoherenceSettings
from quadwatch.models.photos.device import choose_device, full_precision
from quadwatch.models.photos.error_ratio import ratios_of, tasks_of
from quadwatch.models.photos.examiner import Examiner
from quadwatch.models.photos.image import Picture, decode
from quadwatch.models.photos.pretrained import load_pretrained

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from photo_kit import encoded, picture
from plain_autoencoder import plain_errors

PHOTOS = 10
Candidates = list[list[Picture]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="on a GPU, with random weights")
    parser.add_argument("--rehearse", action="store_true", help="what --gpu does, but on the CPU")
    parser.add_argument("--candidates", type=int, help="default: 32 with --gpu, and otherwise 2")
    options = parser.parse_args()
    name = "cuda" if options.gpu else "cpu"
    try:
        device = choose_device(name)
    except InputError:
        parser.error("PyTorch finds no GPU; --rehearse runs the same code on the CPU")
    random_weights = options.gpu or options.rehearse
    count = options.candidates or (32 if options.gpu else 2)
    machine = torch.cuda.get_device_name() if options.gpu else platform.machine()
    print(
        f"{machine}, {os.cpu_count()} cores, {torch.get_num_threads()} threads; {count} candidates of "
        f"{PHOTOS} generated photos; {'seeded RANDOM' if random_weights else 'real'} weights"
    )
    report_decoding()
    dinov2, detr = random_networks() if random_weights else real_networks()
    embedder = embedding.Embedder(device, dinov2)
    detector = people.PersonDetector(device, copy.deepcopy(detr))
    candidates = [[picture(PHOTOS * n + i, 640, 480) for i in range(PHOTOS)] for n in range(count)]
    for scorer in "embedding", "autoencoder":
        settings = CoherenceSettings(scorer=scorer, device=name)
        compare(Examiner(settings, embedder, detector), settings, candidates, warm_up=options.gpu)


def random_networks() -> tuple[Any, Any]:
    torch.manual_seed(0)
    small = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    resnet50 = transformers.ResNetConfig(out_features=["stage4"])
    labels = {n: "person" if n == 1 else str(n) for n in range(91)}
    detr = transformers.DetrConfig(
        backbone_config=resnet50, id2label=labels, label2id={label: n for n, label in labels.items()}
    )
    return transformers.Dinov2Model(small), transformers.DetrForObjectDetection(detr)


def real_networks() -> tuple[Any, Any]:
    dinov2 = load_pretrained("Dinov2Model", embedding.MODEL_NAME)
    return dinov2, load_pretrained("DetrForObjectDetection", people.MODEL_NAME)


def report_decoding() -> None:
    for width, height in (1200, 900), (4000, 3000):
        data = encoded(np.tile(picture(0, width // 10, height // 10), (10, 10, 1)), quality=90)
        started = time.process_time()
        for _ in range(PHOTOS):
            decode(data)
        print(f"Decoding ten JPEGs of {width}×{height}: {time.process_time() - started:.2f} core-seconds")


def compare(examiner: Examiner, settings: CoherenceSettings, candidates: Candidates, warm_up: bool) -> None:
    coherence, device = Coherence(settings), choose_device(settings.device)

    def batched(candidates: Candidates) -> list[float]:
        facts = examiner.examine([photo for candidate in candidates for photo in candidate])
        groups = [facts[start : start + PHOTOS] for start in range(0, len(facts), PHOTOS)]
        return [check.figures["score"] for check in coherence.check(groups)]

    def plain(candidates: Candidates) -> list[float]:
        """The same networks a photo at a time, and then an ordinary autoencoder at a time."""
        scores = []
        for candidate in candidates:
            facts = [examiner.examine([photo])[0] for photo in candidate]
            group = [facts[at] for at in usable(facts, settings, device)]
            scores.append(similarity(group) if settings.scorer == "embedding" else 1 / plain_ratio(group))
        return scores

    @full_precision()
    def plain_ratio(group: list) -> float:
        own = settings.autoencoder
        tasks = tasks_of(group, own)
        errors = [plain_errors(task, own.channels, own.steps, device) for task in tasks]
        return np.mean([ratios_of(e, task.trained_on)[0] for e, task in zip(errors, tasks, strict=True)])

    examiner.examine(candidates[0][:1])
    if warm_up:  # a GPU loads each kernel, and takes its memory, at the first use
        batched(candidates)
        plain(candidates[:1])
    fast, fast_s, fast_core_s = timed(batched, candidates)
    slow, slow_s, slow_core_s = timed(plain, candidates)
    print(
        f"{settings.scorer:11}  batched {fast_s:.3f} s ({fast_core_s:.2f} core-s), plain {slow_s:.3f} s "
        f"({slow_core_s:.2f} core-s): {slow_s / fast_s:.1f}×; scores differ by {abs(fast - slow).max():.0e}",
        flush=True,
    )


def timed(
    score: Callable[[Candidates], list[float]], candidates: Candidates
) -> tuple[np.ndarray, float, float]:
    """The scores are on the host, so a GPU has finished when the clock stops."""
    started = np.array([time.perf_counter(), time.process_time()])
    scores = np.array(score(candidates))
    seconds, core_seconds = (np.array([time.perf_counter(), time.process_time()]) - started) / len(candidates)
    return scores, seconds, core_seconds


if __name__ == "__main__":
    main()
