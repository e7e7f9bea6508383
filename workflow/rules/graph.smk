rule graph:
    """Build each split's graph and Laplacian."""
    input:
        session.inputs("graph"),
    output:
        directory(session.output("graph")),
    log:
        session.log("graph"),
    conda:
        session.environment
    params:
        command=session.command("graph"),
    resources:
        mem_mb=session.scaled("graph", 600, 30),
        runtime=session.scaled("graph", 10, 0.5),
    priority: 7
    shell:
        "{params.command} 2> {log:q}"
