rule graph:
    """Build each split's graph and Laplacian."""
    input:
        session.inputs("graph"),
    output:
        directory(session.output("graph")),
    log:
        session.log("graph"),
    priority: 7
    conda:
        session.environment
    threads: session.threads("graph")
    resources:
        mem_mb=session.scaled("graph", 600, 30),
        runtime=session.scaled("graph", 10, 0.5),
    params:
        command=session.command("graph"),
    shell:
        "{params.command} 2> {log:q}"
