use rule job as evaluate with:
    """Score every method once on its test rows, and choose the one to ship."""
    input:
        dataset=output_of("split"),
        weights=output_of("weights"),
        averages=output_of("averages"),
        comparisons=output_of("comparisons"),
    output:
        report(
            directory(dag.folder("evaluate")),
            patterns=["{table,summary}.csv"],
            category=dag.data_set,
        ),
    priority: 8
    resources:
        mem_mb=dag.scaled(700, 30),
        runtime=dag.scaled(10, 0.1),


use rule job as ship with:
    """Refit the selected members on all training rows, and save them."""
    input:
        dataset=output_of("split"),
        evaluation=output_of("evaluate"),
    output:
        directory(dag.folder("ship")),
    priority: 8
    resources:
        mem_mb=dag.scaled(1000, 80),
        runtime=dag.scaled(15, 2),
