"""--cluster on a real Ray cluster of two nodes, on loopback."""

import json
import os
import secrets
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from campaign_support import ESCROW, PLANTED, escrow_with_harness, invoke, kinds, living, started, wait_for

HAS_RAY = find_spec("ray") is not None
HARNESS = """
import os
from pathlib import Path

import neighbour

def configure(ctx):
    @ctx.invariant
    def note_the_node(svm):
        if node := os.environ.get("TEST_NODE"):
            Path(node, str(os.getpid())).touch()
        assert neighbour.HOLDS
"""

# Ray's own way to run several nodes on one machine. It adds or kills one for each line that it reads.
NODES = """
import os, sys
from ray._private import node, ray_constants
from ray.cluster_utils import Cluster

assert not ray_constants.ENABLE_RAY_CLUSTER
# Even with the dashboard and usage reporting off, this process asks the clouds' metadata services where it is, and
# tells Ray's makers that reporting is off. Nothing here needs it.
assert node.Node.start_api_server
node.Node.start_api_server = lambda *arguments, **options: None
cluster, nodes = Cluster(), {}
for name in map(str.strip, sys.stdin):
    if name in nodes:
        cluster.remove_node(nodes.pop(name), allow_graceful=False)
    else:
        os.environ["TEST_NODE"] = name
        # Ray would look a TPU up in the cloud's metadata.
        nodes[name] = cluster.add_node(node_ip_address="127.0.0.1", no_monitor=True, resources={"TPU": 0})
    print("address", cluster.address, flush=True)
"""


class Cluster:
    def __init__(self, home):
        self._home, self.address = home, None
        self.environment = os.environ | {
            "HOME": str(home),
            "RAY_TMPDIR": str(home),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            # Its own address is then loopback. Otherwise it finds it by routing to a public one.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._nodes = subprocess.Popen([sys.executable, "-c", NODES], env=self.environment, **pipes)

    def add_node(self, name):
        """Returns the folder in which its workers leave their process ids."""
        (marks := self._home / name).mkdir()
        self._tell(marks)
        return marks

    def kill_node(self, name):
        self._tell(self._home / name)

    def close(self):
        self._nodes.communicate()

    def _tell(self, marks):
        print(marks, file=self._nodes.stdin, flush=True)
        self.address = next(line for line in self._nodes.stdout if line.startswith("address ")).split()[1]


@pytest.fixture
def cluster():
    with TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:  # a short path, for its sockets
        made = Cluster(Path(home))
        yield made
        made.close()


@pytest.mark.skipif(not HAS_RAY, reason="needs Ray: install the `cluster` extra")
def test_a_campaign_outlives_a_node_and_needs_no_shared_files(cluster, tmp_path):
    project, out = tmp_path / "project", tmp_path / "out"
    on_head, on_doomed = cluster.add_node("head"), cluster.add_node("doomed")
    target = escrow_with_harness(project, HARNESS)
    (project / "neighbour.py").write_text("HOLDS = True\n")
    arguments = ("--out", out, "--cluster", cluster.address, "--budget-secs", 600, "--json")
    with started("fuzz", *target, *arguments, env=cluster.environment) as campaign:
        wait_for(lambda: campaign.poll() is not None or (any(on_head.iterdir()) and any(on_doomed.iterdir())))
        assert campaign.poll() is None, campaign.stderr.read()
        project.rename(tmp_path / "moved")  # so the replacement can have only what is sent to it
        cluster.kill_node("doomed")
        on_new = cluster.add_node("new")
        wait_for(lambda: any(on_new.iterdir()) and len(list(out.glob("findings/*.bundle"))) >= len(PLANTED))
        campaign.send_signal(signal.SIGINT)
        summary = json.loads(campaign.communicate()[0])
    assert (campaign.returncode, summary["workers"], kinds(summary)) == (0, 2, PLANTED)
    assert summary["restarts"] >= 1
    workers = {int(path.name) for marks in (on_head, on_doomed, on_new) for path in marks.iterdir()}
    wait_for(lambda: workers.isdisjoint(living()))


@pytest.mark.skipif(HAS_RAY, reason="Ray is installed")
def test_without_ray_it_says_what_to_install(tmp_path):
    result = invoke("fuzz", *ESCROW, "--out", tmp_path, "--cluster", "127.0.0.1:1")
    assert result.exit_code == 2
    assert "`cluster` extra" in result.stderr
