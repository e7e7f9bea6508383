"""Choose grafting's lam and fit one formula per split."""

from secateur.cache.task import current_task
from secateur.methods.grafts import FormulaRows, graft
from secateur.split.dataset import Dataset

with current_task() as task:
    dataset = Dataset.load(task.inputs["dataset"])
    views = {split.name: dataset.view(split) for split in dataset.folds.splits}
    task.write({name: graft(FormulaRows(view), task.settings, for_bags=True) for name, view in views.items()})
