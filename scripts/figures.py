"""Draw one data set's figures."""

from secateur.cache.task import current_task

with current_task() as task:
    (task.output / "figures").mkdir()
