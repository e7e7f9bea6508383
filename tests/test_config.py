import pytest
from projects import ROOT, TINY

from secateur import InputError
from secateur.config.loading import experiments, read_yaml, validate
from secateur.config.reference import documents
from secateur.pool.checks import check_recipes
from secateur.pool.spec import Recipe


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fold": 3}, "'fold'.*'folds'"),
        ({"graph": {"kind": "kn"}}, "graph.kind.*'knn'"),
        ({"selection": {"lam": [1]}}, "'lam'.*'lams'"),
        ({"selection": {"lams": [1, -2]}}, r"lams\[1\].*greater than 0"),
        ({"pool": "compcat"}, "'compact'"),
        ({"pool": [{"family": "xgbost"}]}, "'xgboost'"),
        ({"datasets": [{"url": "https://example.org/a.csv"}]}, "sha256"),
        ({"datasets": ["a/x.csv", "b/X.csv"]}, "own `name`"),
        ({"datasets": [{"path": "x.csv", "group": "g", "time": "t"}]}, "cannot be combined"),
        ({"vary": {"graph.neighbors": [1]}}, "'neighbours'"),
        ({"ship": "grafting", "branches": "rse"}, "among the branches"),
    ],
)
def test_a_mistake_is_named_with_the_nearest_valid_choice(change, message):
    with pytest.raises(InputError, match=message):
        experiments({**TINY, **change}, ROOT)


def test_a_pools_classes_and_parameters_are_checked():
    with pytest.raises(InputError, match="'max_depth'"):
        check_recipes([Recipe("xgboost", {"maxdepth": 2}, [{}])])
    with pytest.raises(InputError, match="'GaussianNB'"):
        check_recipes([Recipe("sklearn.naive_bayes.GausianNB", {}, [{}])])


def test_numbers_given_as_text_are_numbers():
    pool = [{"family": "svm", "grid": {"C": ["1e-2", "3"]}}]
    config = validate({**TINY, "pool": pool, "grafting": {"lam": "1e-6", "powers": "false"}}, ROOT)
    assert (config.pool[0].grid["C"], config.grafting.lam, config.grafting.powers) == ([0.01, 3], 1e-6, False)


def test_config_yaml_states_the_schemas_defaults():
    given = read_yaml(ROOT / "config.yaml")
    assert validate(given, ROOT) == validate({"datasets": given["datasets"]}, ROOT)


@pytest.mark.parametrize(("example", "count"), [("papers", 2), ("suite", 48), ("few_labels", 36)])
def test_the_examples_are_valid(example, count):
    assert len(experiments(read_yaml(ROOT / "examples" / f"{example}.yaml"), ROOT)) == count


def test_the_generated_documents_are_current():
    for name, text in documents().items():
        assert (ROOT / name).read_text(encoding="utf-8") == text, "Run `make docs`."
