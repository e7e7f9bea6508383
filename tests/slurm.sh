#!/usr/bin/env bash
# Run a small config on a one-node Slurm of its own, and compare the summary with a local run's.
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
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/controller.pid
SlurmdPidFile=$work/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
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
slurmd -D -N localhost 2> node.log &
timeout 60 bash -c 'until sinfo --noheader 2> /dev/null | grep -q idle; do sleep 1; done'

cat > small.yaml << END
datasets: [{bundled: phoneme}]
folds: 3
pool:
  - {family: logistic_regression}
  - {family: knn, grid: {n_neighbors: [3, 15]}}
  - {family: xgboost, grid: {n_estimators: [10, 30]}}
training: {jobs: 2}
grafting: {bags: 3, rates: [0.5]}
END
for place in local cluster; do secateur init "$place"; done
(cd local && snakemake --cores 2 --configfile ../small.yaml)
# Without an accounting database, only squeue knows that a job has ended.
(cd cluster && snakemake --profile profiles/slurm --configfile ../small.yaml --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2)
squeue --states all --Format jobid:6,state:11,numcpus:5,minmemory:11,timelimit:11,comment:60
cmp {local,cluster}/results/phoneme/summary.csv
echo "The cluster's summary is the local run's."
