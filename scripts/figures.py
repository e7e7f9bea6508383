"""Draw one data set's figures."""

from secateur.cache.task import current_task
from secateur.figures.catalogue import charts_of
from secateur.figures.files import write_figures

with current_task() as task:
    charts = charts_of(task.read("evaluation"), task.read("drivers"))
    write_figures(charts, task.output / "figures", **vars(task.settings))
