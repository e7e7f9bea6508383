# An output's path holds a digest of its settings, inputs and code, so Snakemake's other triggers
# could only cause needless reruns.
rerun-triggers: [mtime]
rerun-incomplete: true
# The workflow takes the operating system's lock, which cannot outlive a killed run as Snakemake's does.
nolock: true
scheduler: greedy
# Each job has a process of its own anyway. Without this, a second Snakemake would be started around it.
force-use-threads: true
# Each job prints one line of its own, and failures are shown with their cause at the end.
quiet: [rules, reason, host]
