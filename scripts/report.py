"""Write the report."""

from secateur.cache.task import current_task
from secateur.report.page import write_report
from secateur.report.results import Result, SavedModel

with current_task() as task:
    saved = [SavedModel.read(folder / "model") for folder in task.inputs["model"]]
    parts = task.settings.names, task.settings.variants, task.read("tables"), saved, task.read("drivers")
    write_report([Result(*each) for each in zip(*parts, strict=True)], task.settings.config, task.output)
