"""scikit-learn's logistic regression as a plain matrix, for any number of classes."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

MAX_ITERATIONS = 1000
NEVER = -30.0
"""The log odds of a class that no example has."""


def softmax_regression(inputs: Any, classes: np.ndarray, count: int, inverse_penalty: float) -> np.ndarray:
    """A column for each of `count` classes; a row for each input, and a last one of intercepts."""
    seen, weights = np.unique(classes), np.zeros((inputs.shape[1] + 1, count))
    weights[-1] = NEVER
    weights[-1, seen] = 0
    if len(seen) > 1:
        model = LogisticRegression(C=inverse_penalty, max_iter=MAX_ITERATIONS).fit(inputs, classes)
        # Of two classes, only the second has weights.
        weights[:, seen[-len(model.coef_) :]] = np.vstack([model.coef_.T, model.intercept_])
    return weights
