rule weights:
    """Weight the pool by every method, at every lam."""
    input:
        session.inputs("weights"),
    output:
        directory(session.output("weights")),
    log:
        session.log("weights"),
    conda:
        session.environment
    params:
        command=session.command("weights"),
    resources:
        mem_mb=session.scaled("weights", 1000, 150),
        runtime=session.scaled("weights", 15, 1),
    priority: 8
    shell:
        "{params.command} 2> {log:q}"
