# slurm.sh DIRECTORY HOST...: starts munge and Slurm with a key, settings and state of their own, in the namespaces of
# network.py. They end with those.
set -euo pipefail
[[ $(hostname) == head && -x $1/rsh ]] || { echo "slurm.sh is for the namespaces of network.py." >&2 && exit 2; }
directory=$1
shift
hosts=$(IFS=, && echo "$*")
state=/run/slurm # on the namespaces' own /run

mkdir -p $state /run/munge
mungekey --create --keyfile $state/munge.key
munged --force --key-file $state/munge.key --log-file $state/munge.log --seed-file $state/munge.seed

echo CgroupPlugin=cgroup/v1 >$state/cgroup.conf
cat >$state/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=head
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/%n
TmpFS=$state/%n
SlurmctldPidFile=$state/head.pid
SlurmdPidFile=$state/%n.pid
SlurmctldLogFile=$directory/head.log
SlurmdLogFile=$directory/%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
$(slurmd -C | sed -n "s/^NodeName=[^ ]*/NodeName=$hosts/; s/ RealMemory.*//p")
PartitionName=all Nodes=ALL Default=YES
CONF

export SLURM_CONF=$state/slurm.conf
slurmctld
for host in "$@"; do
    mkdir $state/"$host"
    "$directory/rsh" "$host" "SLURM_CONF=$SLURM_CONF slurmd"
done
until [[ $(sinfo --noheader --format=%t) == idle ]]; do sleep 0.1; done
