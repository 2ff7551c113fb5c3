"""The classifier of groups beside plain TF-IDF, cross-validated by date, and its speed.

python benchmarks/groups.py GROUPS
"""

import sys
import time
from pathlib import Path

import numpy as np
from quadwatch.formats.groups import read_groups
from quadwatch.jobs.groups_command import FOLDS
from quadwatch.models.groups.summary import summarise
from quadwatch.models.groups.training import INVERSE_PENALTY, Example, cross_validate, score, train
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def plain_tf_idf(groups, days):
    texts = np.array([" ".join(post.text for post in group.posts) for group in groups], object)
    labels, found = np.array([group.label for group in groups]), np.empty(len(groups), object)
    for held_days in np.array_split(np.unique(days), FOLDS):
        held = np.isin(days, held_days)
        model = make_pipeline(
            TfidfVectorizer(sublinear_tf=True, min_df=2), LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
        )
        found[held] = model.fit(texts[~held], labels[~held]).predict(texts[held])
    return found.tolist()


def main(path):
    groups = [group for group in read_groups([path], 10_000, print, labelled=True) if group.posts]
    examples = [Example.of(group.posts, group.label) for group in groups]
    labels, days = [group.label for group in groups], [example.day for example in examples]
    for name, found in ("train", cross_validate(examples, FOLDS)), ("TF-IDF", plain_tf_idf(groups, days)):
        print("{:8}accuracy {:.3f}, event F1 {:.3f}".format(name, *score(labels, found)))

    classifier, summaries = train(examples), [summarise(group.posts) for group in groups]
    largest = [max(summaries, key=lambda summary: summary.posts)] * len(summaries)
    for name, given in ("A group", summaries), ("The largest", largest):
        start = time.process_time()
        for summary in given:
            classifier(summary)
        print(f"{name} takes {1e6 * (time.process_time() - start) / len(given):.0f} µs of CPU")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
