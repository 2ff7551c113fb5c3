"""BERTopic (Grootendorst, 2022): sentence vectors, reduced by UMAP and clustered by HDBSCAN."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

NEIGHBOURS = 15
REDUCED_DIMENSIONS = 5
MIN_TOPIC_POSTS = 10
"""These three are BERTopic's defaults."""
SEARCH_MEMORY_MB = 64


def fit_bertopic(
    texts: Sequence[str], vectors: np.ndarray, fitted: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every text's topic, by a model of the first `fitted`, and each topic's centre. Outliers are one too.

    Texts go to the topic with the nearest mean vector, as they do in any BERTopic model that is saved
    without pickle. UMAP's own transform would give a text a topic that depends on the others.
    """
    bertopic: Any = import_module("bertopic")
    umap: Any = import_module("umap")
    # Copies of one text would be each other's only neighbours.
    distinct = list({text: number for number, text in enumerate(texts[:fitted])}.values())
    # An exact search of so few texts takes less time than compiling UMAP's approximate one.
    search = NearestNeighbors(n_neighbors=NEIGHBOURS, metric="cosine").fit(vectors[distinct])
    with config_context(working_memory=SEARCH_MEMORY_MB):
        distances, neighbours = search.kneighbors(vectors[distinct])
    model = bertopic.BERTopic(
        language="multilingual",
        min_topic_size=MIN_TOPIC_POSTS,
        umap_model=umap.UMAP(
            n_neighbors=NEIGHBOURS,
            n_components=REDUCED_DIMENSIONS,
            min_dist=0.0,
            metric="cosine",
            init="pca",
            compatibility_layout=True,
            precomputed_knn=(neighbours, distances),
            random_state=seed,
            n_jobs=1,
        ),
        vectorizer_model=CountVectorizer(token_pattern=r"\S+"),
    )
    model.hdbscan_model.core_dist_n_jobs = 1
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn")  # that UMAP's transform will not work
        model.fit([texts[number] for number in distinct], vectors[distinct])
    model.hdbscan_model = bertopic.cluster.BaseCluster()
    topics, _ = model.transform(list(texts), vectors)
    return topics - min(model.topics_), np.asarray(normalize(model.topic_embeddings_))
