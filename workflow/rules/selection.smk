use rule job as weights with:
    """Weight the pool by every method, at every lam."""
    input:
        dataset=output_of("split"),
        matrix=output_of("matrix"),
        graph=output_of("graph"),
    output:
        directory(dag.folder("weights")),
    priority: 8
    resources:
        mem_mb=dag.scaled(1000, 150),
        runtime=dag.scaled(15, 1),
