"""Draw one data set's figures: those of its drivers if the job has them, or else all the others."""

from secateur.cache.task import current_task
from secateur.figures.catalogue import charts_of, driver_charts
from secateur.figures.files import write_figures

with current_task() as task:
    findings, drivers = task.read("evaluation"), task.read("drivers")
    charts = driver_charts(findings, drivers) if drivers else charts_of(findings)
    write_figures(charts, task.output / "figures", **vars(task.settings))
