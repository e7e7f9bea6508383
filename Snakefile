from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod, Quietness
from snakemake.utils import min_version

from secateur.workflow.console import is_news
from secateur.workflow.dag import CACHE_VARIABLE, Dag
from secateur.workflow.session import Session

min_version("9.27")

in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method

# `secateur run` brings a whole config of its own, and a job on a cluster needs none.
if workflow.is_main_process and not workflow.config_settings.replace_workflow_config:

    configfile: Path(workflow.basedir) / "config.yaml"


if workflow.is_main_process:
    # Validates the config, and names every job by a digest of its settings, inputs and code.
    session = Session(config, workflow.basedir, workflow.configfiles, in_conda)
    dag = session.dag
else:
    # A job on a cluster reads this file again, perhaps after the config or the data was edited.
    dag = Dag.as_started(workflow.basedir, in_conda)

dag.announce()
output_of = dag.output_of


envvars:
    CACHE_VARIABLE,


rule all:
    """Each data set's tables, model and figures, and the report."""
    input:
        lambda _: session.receipts("all"),
    localrule: True


rule tables:
    """The tables alone, for studies that need neither models nor figures."""
    input:
        lambda _: session.receipts("tables"),
    localrule: True


include: "workflow/rules/job.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/pool.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/grafting.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/explain.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/publish.smk"


onstart:
    session.start(one_machine=workflow.local_exec)
    if workflow.local_exec:
        # No option turns off the limit on submissions, which only a cluster needs. Its timers delay the exit
        # by a second, and in a run of hundreds of jobs they keep part of a core busy.
        workflow.scheduler.job_rate_limiter = None
    if Quietness.RULES in (workflow.output_settings.quiet or ()):
        logger.addFilter(is_news)


onsuccess:
    session.finish()


onerror:
    session.fail()
