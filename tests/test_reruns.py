"""What each edit reruns, by real runs. Afterwards the outputs must be those of a clean run."""

import re
import shutil
from copy import deepcopy

import pytest
from projects import POOL, ROOT, TINY, Project, call, program, table

from secateur.cli.main import main
from secateur.versions import version

LAST = ["figures", "figures", "report"]
EVALUATION = ["evaluate", "ship", "explain", *LAST]
SELECTION = ["weights", *EVALUATION]
BAGS = ["formula", "bags", "averages"]
SPLIT = ["split", "train", "train", "matrix", "graph", *BAGS, *SELECTION]
slow = pytest.mark.slow


def setting(**changes):
    def edit(project):
        for key, value in changes.items():
            project.config[key] = (
                {**project.config.get(key, {}), **value} if isinstance(value, dict) else value
            )

    return edit


def reorder(project):
    def backwards(value):
        if isinstance(value, dict):
            return {key: backwards(value[key]) for key in reversed(value)}
        return [backwards(each) for each in value] if isinstance(value, list) else value

    project.config = backwards(project.config)


def reinstall(project):
    """The same code in new files, elsewhere, with a comment in its config."""
    project.root = project.folder.parent / "installed"
    main(["init", str(project.root)])
    shutil.copytree(ROOT / "src/secateur", project.root / "src/secateur", copy_function=shutil.copyfile)
    project.environment["PYTHONPATH"] = str(project.root / "src")
    with (project.root / "config.yaml").open("a") as config:
        config.write("# A comment.\n")


def code(path):
    def edit(project):
        reinstall(project)
        with (project.root / "src/secateur" / path).open("a") as source:
            source.write("\n")

    return edit


def upgrade(library):
    def edit(project):
        record = project.folder.parent / "newer" / f"{library}-0.dist-info"
        record.mkdir(parents=True)
        (record / "METADATA").write_text(f"Name: {library}\nVersion: {version(library)}.post9\n")
        project.environment["PYTHONPATH"] = f"{record.parent}:{ROOT / 'src'}"

    return edit


def add_dataset(project):
    table(seed=1, labels=()).to_csv(project.folder / "other.csv", index=False)
    project.config["datasets"].append({"path": "other.csv"})


def change_data(project):
    table(seed=1).to_csv(project.folder / "table.csv", index=False)


def case(name, edit, stages, *marks):
    return pytest.param(edit, stages, id=name, marks=marks)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"))
    project.run()
    assert project.ran == sorted(["download", *SPLIT])
    return project


@pytest.fixture
def project(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "project")
    copy = deepcopy(finished)
    copy.folder, copy.results = tmp_path / "project", tmp_path / "project" / "results"
    return copy


@pytest.mark.parametrize(
    ("edit", "stages"),
    [
        case("nothing", setting(), []),
        case("reordered keys", reorder, []),
        case("reinstalled, with a comment", reinstall, []),
        case("a figure setting", setting(figures={"width": 5}), LAST),
        case("the lam grid", setting(selection={"lams": [0.1, 30]}), SELECTION, slow),
        case("the size cap", setting(selection={"max_models": 1}), SELECTION, slow),
        case("the metric", setting(metric="auc"), ["averages", *SELECTION], slow),
        case("the graph", setting(graph={"kind": "rbf"}), ["graph", *SELECTION], slow),
        case(
            "a model added", setting(pool=[*POOL, {"family": "knn"}]), ["train", "matrix", *SELECTION], slow
        ),
        case("a model removed", setting(pool=POOL[1:]), ["matrix", *SELECTION], slow),
        case("the counts", setting(grafting={"counts": [2]}), ["averages", *EVALUATION], slow),
        case("a new rate", setting(grafting={"rates": [0.5, 0.7]}), [*BAGS[1:], *EVALUATION], slow),
        case("more bags", setting(grafting={"bags": 5}), [*BAGS[1:], *EVALUATION], slow),
        case("a data set added", add_dataset, ["download", *SPLIT], slow),
        case("the data", change_data, ["download", *SPLIT], slow),
        case("the seed", setting(seed=1), SPLIT, slow),
        case("selection's code", code("methods/baselines.py"), SELECTION, slow),
        case("a family's code", code("pool/families/forest.py"), ["train", "matrix", *SELECTION], slow),
        case("the report's template", code("report/templates/report.css"), ["report"], slow),
        case("a library's version", upgrade("matplotlib"), LAST, slow),
    ],
)
def test_an_edit_reruns_no_more_than_it_must(project, finished, tmp_path, edit, stages):
    stored = {(item, item.stat().st_mtime_ns) for item in project.results.glob(".cache/store/*")}
    edit(project)
    project.run()
    assert project.ran == sorted(stages)
    assert stored <= {(item, item.stat().st_mtime_ns) for item in project.results.glob(".cache/store/*")}
    edited = project.outputs()
    if stages:
        project.results.rename(tmp_path / "aside")
        project.run()
    assert edited == (project if stages else finished).outputs()


@slow
def test_going_back_recomputes_nothing_until_the_cache_is_cleared(project, finished):
    for pool, ran in ((POOL[:1], ["matrix", *SELECTION]), (POOL, [])):
        project.config["pool"] = pool
        project.run()
        assert project.ran == sorted(ran)
    assert project.outputs() == finished.outputs()
    before, after = (
        call(program("secateur"), "cache", project.results, *w).stdout for w in ([], ["--clear"])
    )
    assert len(list(project.results.glob(".cache/weights/*"))) == 1
    assert before != after and after.split()[-1] == "0.0"
    project.run()
    assert project.ran == []
    project.config["pool"] = POOL[1:]
    project.run()
    assert "train" not in project.ran


@slow
def test_results_are_the_same_for_any_cores(finished, tmp_path):
    project = Project(tmp_path, training={**TINY["training"], "jobs": 3})
    project.run(cores=1)
    assert project.outputs() == finished.outputs()


@slow
@pytest.mark.parametrize("other", ["config", "file"])
def test_another_config_or_file_never_overwrites_unnoticed(project, finished, other):
    (project.folder / "new").mkdir()
    table(seed=1).to_csv(project.folder / "new/table.csv", index=False)
    project.config |= {"seed": 1} if other == "config" else {"datasets": ["new/table.csv"]}
    said = project.run("tables", file="other.yaml" if other == "config" else "config.yaml").stdout
    assert "came from another config or file" in said
    assert project.outputs("previous/table-1") == finished.outputs("table")
    assert project.outputs()["table/summary.csv"] != finished.outputs()["table/summary.csv"]


def test_the_rules_name_what_each_job_builds_on(tmp_path):
    drawn = Project(tmp_path).run("--rulegraph").stdout
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)"', drawn))
    edges = {(rules[first], rules[second]) for first, second in re.findall(r"(\d+) -> (\d+)", drawn)}
    assert {("split", "graph"), ("graph", "weights"), ("evaluate", "ship"), ("ship", "publish")} <= edges
    assert {("train", "matrix"), ("bags", "averages")} <= edges


def test_a_deleted_result_is_restored_from_the_cache(project, finished):
    (project.results / "table/weights.csv").unlink()
    (project.results / "table/figures/methods.png").unlink()
    project.run()
    assert project.ran == [] and project.outputs() == finished.outputs()


def test_snakemakes_own_report_builds(project):
    project.run("--report", "own.html")
    assert "methods.png" in (project.folder / "own.html").read_text(encoding="utf-8")


def test_a_bad_config_stops_before_any_job(tmp_path):
    done = Project(tmp_path, pool=[{"family": "knn", "params": {"leafsize": 3}}]).run(check=False)
    assert done.returncode and "'leaf_size'" in done.stdout and "Traceback" not in done.stdout
    assert not list(tmp_path.glob("results/.cache/logs/*/*"))
