rule job:
    """What every stage shares: it runs scripts/<stage>.py, and keeps a log."""
    output:
        directory(dag.folder("job")),
    log:
        dag.log,
    conda:
        dag.environment
    resources:
        mem_mb=500,
        runtime=30,
    params:
        command=dag.command,
    run:
        if dag.can_fork(threads):
            dag.fork(wildcards, log)
        else:
            shell("{params.command} 2> {log:q}")
