"""Draw one data set's figures."""

from secateur.cache.task import current_task
from secateur.figures.catalogue import write_figures

with current_task() as task:
    write_figures(task.read("evaluation"), task.output, **vars(task.settings))
