#!/usr/bin/env bash
# launchers.sh BUILD mpirun|slurm: two real tasks check four scripted devices, two of them faulty.
# shellcheck source=tests/delivery/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"
build=$1
launcher=$2
if [[ $launcher == slurm ]]; then need slurmctld slurmd srun munged; else need mpirun; fi
need ip unshare

# The daemons get a network of their own, which has only loopback.
if [[ -z ${MATDYNO_TEST_ISOLATED:-} ]]; then
  unshare --net true || skip "needs root, for a network namespace"
  MATDYNO_TEST_ISOLATED=1 unshare --net "$0" "$@"
  exit
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo

start_slurm() {
  local host
  host=$(hostname -s)
  export SLURM_CONF=$work/slurm.conf
  mkdir state spool
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
KillOnBadExit=1
ReturnToService=2
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$host NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES State=UP
END
  head -c 128 /dev/urandom >munge.key
  chmod 600 munge.key
  munged -F -f --key-file munge.key --socket "$work/munge.socket" --pid-file munge.pid \
    --seed-file munge.seed 2>munged.log &
  for _ in {1..100}; do [[ -S munge.socket ]] || sleep 0.1; done
  slurmctld -D -c 2>slurmctld.log &
  slurmd -D -N node 2>slurmd.log &
}

cd "$work"
chmod 755 .
install -D "$build/bin/matdyno" bin/matdyno
install -D "$build/tests/bin/worker-scripted" libexec/matdyno/worker-cuda
# Rank 0 fails at once, while rank 1 still has its load before it.
echo '{"fma_per_cycle": 0.004, "launch_s": 8e-4, "memory_bytes": 4000000,
       "devices": [{"open": ["throw"]}, {}, {"open": ["throw"]}, {}]}' >script.json

if [[ $launcher == slurm ]]; then
  start_slurm
  launch=(srun --ntasks 2)
else
  launch=(mpirun --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo -n 2)
fi
if timeout 120 "${launch[@]}" bin/matdyno check --duration 3 --deadline 15 --out 'results/%j-%h-%r.jsonl'; then
  echo "the faulty devices passed"
  exit 1
fi

test "$(find results -name '*.jsonl' | wc -l)" = 2
code=0
bin/matdyno fleet results --expect-nodes "$(hostname)" --expect-devices 4 >fleet.txt || code=$?
cat fleet.txt
test "$code" = 1
grep -q 'Nodes: 1, with 0 faults. Devices: 4, of which 2 failed' fleet.txt
test "$(grep -cE 'pass .* cuda:[13] ' fleet.txt)" = 2
if grep -q earlier fleet.txt; then exit 1; fi
