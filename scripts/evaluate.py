"""Score every method on its test rows, and choose the one to ship."""

from secateur.cache.task import Store, current_task
from secateur.evaluation.output import write_findings
from secateur.evaluation.summary import evaluate
from secateur.split.dataset import Dataset
from secateur.tables.writing import write_csv

with current_task() as task:
    stages = [task.read(name) for name in ("weights", "averages", "comparisons") if name in task.inputs]
    assessment = evaluate(Dataset.load(task.inputs["dataset"]), stages, task.settings)
    write_findings(assessment.findings, task.output)
    write_csv(assessment.predictions, task.output / "predictions.csv")
    task.write(assessment.findings)
    Store(task.output)["shipped.pickle"] = assessment.shipped
