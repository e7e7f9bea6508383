use rule job as graph with:
    """Build each split's graph and Laplacian."""
    input:
        dataset=output_of("split"),
    output:
        directory(dag.folder("graph")),
    priority: 7
    threads: dag.threads
    resources:
        mem_mb=dag.scaled(600, 30),
        runtime=dag.scaled(10, 0.5),
