rule download:
    """Take a bundled file, a local path or a URL, and check its SHA-256."""
    input:
        session.inputs("download"),
    output:
        directory(session.output("download")),
    log:
        session.log("download"),
    priority: 9
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("download", 200, 0),
        runtime=session.scaled("download", 30, 0.01),
    params:
        command=session.command("download"),
    shell:
        "{params.command} 2> {log:q}"


rule split:
    """Read the table, type its columns and deal the folds."""
    input:
        session.inputs("split"),
    output:
        directory(session.output("split")),
    log:
        session.log("split"),
    priority: 9
    conda:
        session.environment
    threads: session.threads("split")
    resources:
        mem_mb=session.scaled("split", 600, 12),
        runtime=session.scaled("split", 5, 0.02),
    params:
        command=session.command("split"),
    shell:
        "{params.command} 2> {log:q}"
