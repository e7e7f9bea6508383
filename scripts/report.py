"""Write the report."""

from secateur.cache.task import current_task
from secateur.report.page import write_report
from secateur.report.results import Result

with current_task() as task:
    parts = task.settings.names, task.settings.variants, task.read("tables"), task.inputs["figures"]
    write_report([Result(*each) for each in zip(*parts, strict=True)], task.settings.config, task.output)
