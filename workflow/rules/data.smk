use rule job as download with:
    """Copy a bundled file, a local path or a URL, and check its SHA-256."""
    output:
        directory(dag.folder("download")),
    priority: 10
    localrule: True


use rule job as split with:
    """Read the table, type its columns and deal the folds."""
    input:
        files=output_of("download"),
    output:
        directory(dag.folder("split")),
    priority: 9
    threads: dag.threads
    resources:
        mem_mb=dag.scaled(600, 12),
        runtime=dag.scaled(5, 0.02),
