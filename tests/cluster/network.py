"""A cluster on one machine: hosts that are namespaces, on a bridge that is attached to nothing else.

Everything lives in one process namespace, whose first process ends when its input closes. So nothing outlives the
test, even one that is killed.
"""
import os
import subprocess
from pathlib import Path

HOSTS = ["node1", "node2", "node3"]
HERE = Path(__file__).resolve().parent


class Unavailable(Exception):
    pass


class Network:
    """Commands start on the host `head`, where the bridge is; `remote_shell` leads from any host to any other."""

    def __init__(self, directory):
        self.directory = directory
        self.remote_shell = directory / "rsh"
        as_root = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
        namespaces = ["--net", "--uts", "--ipc", "--mount", "--pid"]
        unshare = ["unshare", *as_root, *namespaces, "--kill-child", "--mount-proc"]
        probe = subprocess.run([*unshare, "ip", "link", "add", "type", "veth"], capture_output=True, text=True)
        if probe.returncode != 0:
            raise Unavailable(f"cannot make namespaces and links: {probe.stderr.strip()}")
        self.init_process = subprocess.Popen([*unshare, "bash", HERE / "hosts.sh", directory, *HOSTS], text=True,
                                             stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.init_process.stdout.readline() == "ready\n"
        own = f"/proc/{self.init_process.pid}/ns"
        self.enter = ["nsenter", *([f"--user={own}/user", "--preserve-credentials"] if as_root else []),
                      f"--net={own}/net", f"--uts={own}/uts", f"--ipc={own}/ipc", f"--mount={own}/mnt",
                      f"--pid={own}/pid_for_children"]

    def close(self):
        self.init_process.communicate()

    def wrap_for_head_node(self, *command, cwd=None):
        return [*self.enter, "env", f"--chdir={cwd or self.directory}", *command]

    def get_sent_byte_counts(self):
        """By each host, into the bridge."""
        files = [f"/sys/class/net/{host}/statistics/rx_bytes" for host in HOSTS]
        return dict(zip(HOSTS, map(int, subprocess.check_output(self.wrap_for_head_node("cat", *files)).split())))
