"""Fits BigARTM. A program of its own: it needs protobuf's pure-Python mode, and logs into its folder.

It reads `fitted.vw` and `all.vw` in its working folder, and leaves `model.npz` there.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np


def main(plan: dict[str, Any]) -> None:
    artm: Any = import_module("artm")

    def read(name: str) -> Any:
        # One batch and one processor, or sums would be taken in another order each time.
        return artm.BatchVectorizer(
            data_path=f"{name}.vw", data_format="vowpal_wabbit", target_folder=name, batch_size=2**30
        )

    fitted = read("fitted")
    topics = [f"topic_{number}" for number in range(plan["topics"])]
    model = artm.ARTM(
        topic_names=topics,
        class_ids=plan["modalities"],
        dictionary=fitted.dictionary,
        num_document_passes=plan["document_passes"],
        num_processors=1,
        seed=plan["seed"],
    )
    words = {"class_ids": ["word"]}
    model.regularizers.add(artm.DecorrelatorPhiRegularizer("apart", tau=plan["decorrelation"], **words))
    model.regularizers.add(artm.SmoothSparsePhiRegularizer("words", tau=plan["word_smoothing"], **words))
    model.regularizers.add(
        artm.SmoothSparsePhiRegularizer(
            "settings", tau=plan["setting_smoothing"], class_ids=["month", "sector"]
        )
    )
    model.fit_offline(fitted, num_collection_passes=plan["collection_passes"])
    phi, theta = model.get_phi(class_ids=["word", "month", "sector"]), model.transform(read("all"))
    np.savez(
        Path("model.npz"),
        tokens=np.array([int(token) for _, token in phi.index]),
        phi=phi[topics].to_numpy(),
        theta=theta.loc[topics].sort_index(axis=1).to_numpy().T,
    )


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
