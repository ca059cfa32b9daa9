#!/bin/bash
# Usage: slurm.sh WRONGROWS
# Runs the manual's Slurm recipes, as they are written there, on a Slurm of one node. It needs root
# and Debian's slurmctld, slurmd, slurm-client and munge. The node's GPUs are empty stand-ins, so
# the programs run on the CPU model.
set -euo pipefail

# A network of its own, with nothing but loopback. Slurm's look-ups need a second address there.
[ -n "${OWN_NETWORK:-}" ] || OWN_NETWORK=yes exec unshare --net "$0" "$@"
ip link set lo up
ip address add 127.0.0.2/8 dev lo

wrongrows=$(realpath "$1")
checkout=$(realpath "$(dirname "$0")/..")
export HOME
HOME=$(mktemp -d)
cd "$HOME"
daemons=()
finish() {
    [ $? -eq 0 ] || tail -n 20 ./*.log fleet.txt fleet-*/*.txt
    kill "${daemons[@]}"
    wait
    rm -rf "$HOME"
}
trap finish EXIT

# ---- The cluster

mkdir state spool
for gpu in {0..7}; do mknod "gpu$gpu" c 1 3; done
echo "Name=gpu File=$HOME/gpu[0-7]" >gres.conf
export SLURM_CONF=$HOME/slurm.conf
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$HOME/munge.socket
StateSaveLocation=$HOME/state
SlurmdSpoolDir=$HOME/spool
SlurmctldPidFile=$HOME/slurmctld.pid
SlurmdPidFile=$HOME/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
GresTypes=gpu
NodeName=node1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) Gres=gpu:8
PartitionName=all Nodes=node1 Default=YES
END
mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$HOME/munge.socket" \
    --pid-file munge.pid --seed-file munge.seed &>munged.log &
daemons+=($!)
timeout 20 sh -c 'until [ -S munge.socket ]; do sleep 0.1; done'
slurmctld -D &>slurmctld.log &
daemons+=($!)
slurmd -D -N node1 &>slurmd.log &
daemons+=($!)
timeout 60 sh -c 'until sinfo --noheader --format %t | grep -qx idle; do sleep 0.2; done'

# ---- The recipes

# At the manual's path. With a file named `fault`, the node's run ends as that file says.
mkdir -p wrongrows/bin
cat >wrongrows/bin/wrongrows <<END
#!/bin/sh
[ "\$1" = run ] || exec '$wrongrows' "\$@"
echo "\$CUDA_VISIBLE_DEVICES" >gpus
[ ! -e fault ] || . ./fault
exec '$wrongrows' "\$@" --backend model frozen-scalar cache-onload-race
END
chmod +x wrongrows/bin/wrongrows

# expect STATUS PAGE START: runs the page's line that starts so, for one node.
expect() {
    local line status=0
    line=$(grep -h "^$3" "$checkout/docs/$2" | sed 's/--nodes=[0-9]*/--nodes=1/')
    PATH=$HOME/wrongrows/bin:$PATH timeout 120 sh -c "$line" &>command.log || status=$?
    [ $status -eq "$1" ] || { echo "slurm.sh: exit $status, not $1, from: $line" >&2; exit 1; }
}

sed -n '/^#!\/bin\/sh$/,$p' "$checkout/docs/verifying.md" | sed '/^```/,$d' >fleet.sh
expect 0 verifying.md 'srun --nodes'
expect 0 verifying.md sbatch
grep -q 'No verdict changed' fleet.txt
grep -qx 0,1,2,3,4,5,6,7 gpus

# Under this schedule the race corrupts nothing, so its fix is no longer verified.
echo 'set -- "$@" --schedule in-order' >fault
expect 1 verifying.md sbatch
grep -q node1 fleet.txt

echo 'echo "no driver"; exit 2' >fault
expect 2 verifying.md sbatch
grep -q 'no driver' fleet-*/node1.txt

# A job that Slurm starts again keeps its number. The first start's file must not pass for a new one.
mkdir fleet-5
cp baseline.csv fleet-5/node1.csv
expect 2 verifying.md sbatch
grep -qx 'Submitted batch job 5' command.log

printf '#!/bin/sh\nexec wrongrows model --schedule in-order "%s"\n' \
    "$checkout/tests/wrongrows/fixtures/fork.cu" >start-ranks
chmod +x start-ranks
expect 1 audit.md "srun sh -c 'wrongrows audit"
expect 1 audit.md 'wrongrows audit --from node'
grep -q unordered command.log
echo "The manual's recipes work on $(sinfo --version)."
