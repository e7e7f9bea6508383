#!/usr/bin/env bash
# Run a small config on a two-node Slurm of its own, and compare the summary with a local run's. While jobs
# queue, the config and the data are edited, and one batch of the pool waits for longer than `time_limit`.
# Start it as root, in private network and mount namespaces: unshare -nm tests/slurm.sh
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
if [ "$(readlink /proc/self/ns/mnt)" = "$(readlink /proc/$PPID/ns/mnt)" ]; then
    echo "Start this through: unshare -nm" >&2
    exit 2
fi
export PATH="$root/.venv/bin:$PATH"
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
trap 'kill $(jobs -p) 2> /dev/null; wait; rm -rf "$work"' EXIT

mkdir etc state spool
cat > etc/slurm.conf << END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool/%n
SlurmctldPidFile=$work/controller.pid
SlurmdPidFile=$work/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
MinJobAge=3600
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1 RealMemory=4000
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=1 RealMemory=4000
PartitionName=main Nodes=one,two Default=YES State=UP
PartitionName=busy Nodes=one,two State=DOWN
END
mount --bind etc /etc/slurm
ip link set lo up
# Slurm's name lookup needs an address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile "$work/munge.key"
munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2> munge.log &
sleep 1
slurmctld -D 2> controller.log &
for node in one two; do slurmd -D -N $node 2> $node.log & done

# Waits for a command to print so many lines.
await() {
    local lines=$1 deadline=$((SECONDS + 600))
    shift
    until [ "$("$@" 2> /dev/null | wc -l)" -ge "$lines" ]; do
        [ $SECONDS -lt $deadline ] || { echo "Gave up waiting for: $*" >&2; exit 1; }
        sleep 1
    done
}
await 2 sinfo --noheader --Node --partition main --states idle

limit=40
cat > small.yaml << END
datasets: [{path: data/phoneme.csv.gz}]
folds: 3
pool:
  - {family: logistic_regression}
  - {family: knn, grid: {n_neighbors: [3, 15]}}
  - {family: xgboost, grid: {n_estimators: [10, 30]}}
training: {jobs: 2, time_limit: $limit}
grafting: {bags: 3, rates: [0.5], comparisons: false}
END
for place in local cluster; do secateur init "$place"; done
(cd local && snakemake --cores 2 --configfile ../small.yaml)

# Training goes to a partition that starts nothing. Without an accounting database, only squeue knows of ends.
scontrol update PartitionName=main State=DOWN
(cd cluster && exec snakemake --profile profiles/slurm --configfile ../small.yaml \
    --set-resources train:slurm_partition=busy --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2) &
run=$!

await 1 squeue --noheader --states pending
echo "seed: 1" >> small.yaml
echo "not: [even, YAML" > cluster/config.yaml
cp cluster/data/{magic,phoneme}.csv.gz
scontrol update PartitionName=main State=UP

await 2 squeue --noheader --partition busy
read -r -d '' first second < <(squeue --noheader --partition busy --format %i) || true
scontrol update JobId="$first" Partition=main ReqNodeList=one
await 1 squeue --noheader --jobs "$first" --states completed
sleep $limit
scontrol update JobId="$second" Partition=main ReqNodeList=two
wait $run

squeue --states all --Format jobid:6,state:11,nodelist:9,numcpus:5,minmemory:11,timelimit:11,comment:60
[ "$(squeue --noheader --states all --format %T | sort -u)" = COMPLETED ]
[ "$(squeue --noheader --states all --format %N | sort -u | xargs)" = "one two" ]
[ ! -e cluster/results/phoneme/failures.csv ]
cmp {local,cluster}/results/phoneme/summary.csv
echo "The cluster's summary is the local run's."
