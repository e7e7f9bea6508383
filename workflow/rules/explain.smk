use rule job as explain with:
    """Measure the importance of the shipped model's columns on held-out rows, and trace their effects."""
    input:
        dataset=output_of("split"),
        evaluation=output_of("evaluate"),
        model=output_of("ship"),
    output:
        report(
            directory(dag.folder("explain")),
            patterns=["{table}.csv"],
            category=dag.data_set,
        ),
    priority: 8
    resources:
        mem_mb=dag.scaled(1000, 40),
        runtime=dag.scaled(15, 0.1),
