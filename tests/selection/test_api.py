"""Group labels, invalid arguments, pickling and progress output."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import simulate_grouped

from analysis import exhaustive_search
from analysis.errors import InputError
from analysis.selection.covariance import Independent
from analysis.selection.cross_validation import cross_validate
from analysis.selection.evidence import METHODS
from analysis.selection.workers import make_progress_bar


@pytest.fixture(scope="module")
def grouped():
    return pd.read_csv(Path(__file__).with_name("groups.csv"))


@pytest.mark.parametrize("training_type", [int, float, str, "Int64", "category"])
@pytest.mark.parametrize("labels", [[10, 99], ["10", "new"], [10, None], ["10.0", np.nan]])
def test_group_labels_match_across_types(grouped, training_type, labels):
    result = exhaustive_search(grouped.astype({"g": training_type}), "y", [*"abc"], groups="g")
    new = grouped[grouped.g == 10].head(2).assign(g=labels)
    actual = result.predict(new)[["mean", "sd"]].to_numpy()
    assert actual == pytest.approx(np.array([[-0.36, 0.10], [-0.90, 0.67]]), abs=0.01)


def test_mixed_label_types_form_one_group_and_one_batch(grouped):
    data = grouped.assign(batch=grouped.index % 2)
    mixed = data.assign(g=[str(g) if i % 3 else g for i, g in enumerate(data.g)])
    expected, actual = (
        exhaustive_search(table, "y", [*"abc"], groups="g", batches="batch")
        for table in (data, mixed)
    )
    pd.testing.assert_frame_equal(
        actual.predict(data.astype({"batch": str})), expected.predict(data)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": ["x0", "x1"]}, r"groups must be the name of one column; got \['x0', 'x1'\]"),
        ({"groups": np.arange(3)}, "groups must be the name of one column; got a ndarray"),
        ({"groups": "heat", "batches": ["s"]}, "batches must be the name of one column"),
        ({"response": ["y"]}, "response must be the name of one column"),
        ({"data": {"y": [1, 2]}}, "data must be a DataFrame; got a dict"),
        ({"candidates": None}, "got candidates=None"),
        ({"candidates": [["x0", "x1"]]}, "Each of candidates must be the name of one column"),
        ({"always": None}, "got always=None"),
        ({"interactions": ("x0", "x1")}, "list of pairs"),
        ({"interactions": None}, "list of pairs"),
        ({"interactions": [("x0", "x1", "x2")]}, "list of pairs"),
        ({"interactions": [("x0", "x1"), ("x1", "x0")]}, "twice"),
        *(({"max_terms": value}, "max_terms must be a whole") for value in ("2", np.inf, 1.5)),
        ({"model_prior": ["uniform"]}, "model_prior must be one of"),
        ({"node_density": "2"}, "got node_density='2'"),
        ({"executor": 2}, "got executor=2"),
        ({"covariance": "heat"}, "covariance must be an object"),
        ({"covariance": Independent}, "covariance must be an object"),
        ({"covariance": Independent("s")}, "weights must be"),
        ({"method": "paper", "node_density": 2}, "node_density has no effect with method='paper'"),
        ({"method": "jzs", "groups": "heat", "batches": "s"}, "batches has no effect"),
        ({"candidates": [f"absent {i}" for i in range(201)]}, "201 candidates exceed the limit"),
    ],
)
def test_invalid_argument_raises_input_error_that_names_it(arguments, message):
    data, names = simulate_grouped()
    with pytest.raises(InputError, match=message):
        exhaustive_search(**{"data": data, "response": "y", "candidates": names} | arguments)


def test_invalid_arguments_of_result_and_cross_validation_raise_input_error():
    data, names = simulate_grouped()
    result = exhaustive_search(data, "y", names)
    for call, message in [
        (lambda: result.top(0), "got n=0"),
        (lambda: result.top("3"), "got n='3'"),
        (lambda: result.predict({"x0": 1}), "new must be a DataFrame"),
        (lambda: result.predict(data, level="0.9"), "got level='0.9'"),
        (lambda: result.model(None), "got terms=None"),
        (lambda: cross_validate(data, "y", names, folds=10), "folds must have a label"),
        (lambda: cross_validate(data, "y", names, data.heat, max_terms=0), "got max_terms=0"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize(
    ("method", "exact"), [*((method, True) for method in METHODS), ("g-prior", False)]
)
def test_result_outlives_its_executor_and_pickles(method, exact):
    data, names = simulate_grouped()
    with ThreadPoolExecutor(1) as executor:
        result = exhaustive_search(
            data, "y", names, "s", "heat", method, None, executor, exact=exact
        )
    restored = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(restored.predict(data), result.predict(data))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).top(), restored.top())
    assert repr(restored.model(["x0"])) == "<Posterior of intercept, s, x0>"


@pytest.mark.parametrize(
    ("is_terminal", "variable", "is_drawn"),
    [(True, "", True), (True, "1", False), (False, "", False)],
)
def test_progress_bar_is_drawn_only_on_a_terminal(monkeypatch, is_terminal, variable, is_drawn):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TQDM_DISABLE", variable)
    with make_progress_bar(10, " models") as bar:
        bar.refresh()
    assert ("models" in stream.getvalue()) == is_drawn
