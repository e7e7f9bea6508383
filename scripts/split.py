"""Read a data set and deal it into folds."""

from secateur.cache.task import current_task
from secateur.split.preparation import prepare_dataset

with current_task() as task:
    files = {
        role: [next((folder / "file").iterdir()) for folder in each] for role, each in task.inputs.items()
    }
    dataset = prepare_dataset(**files, settings=task.settings)
    dataset.save(task.output)
    print("\n".join(dataset.notes))
