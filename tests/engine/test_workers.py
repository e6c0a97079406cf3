"""Several workers, on real Dask clusters on the loopback address."""

import contextlib
import os
import socket
import subprocess
import sys
import time

import dask
import distributed
import pandas as pd
import psutil
import pytest
import torch

import kinemetric
from kinemetric import Edit, SetupError
from kinemetric.engine import cluster, crews, worker
from kinemetric.engine.local_workers import LocalWorkers, gpu_of
from support import docs
from support.book import ROOT
from support.videos import panning, write_video

FLICKERING = "vbench.temporal_flickering"
METRICS = [
    "vde.subject",
    "vbench.aesthetic_quality",
    "vbench.dynamic_degree~dis",
    "editing.clip_whole",
]


@pytest.fixture
def diary(tiny, tmp_path, monkeypatch):
    """Workers get the seeded networks, and write down what they do."""
    monkeypatch.setenv("WORKER_DIARY", str(path := tmp_path / "diary"))
    path.touch()
    with dask.config.set({"distributed.worker.preload": ["support.worker"]}):
        yield lambda what: [line.split()[1:] for line in path.open() if line.startswith(what)]
    assert not psutil.Process().children()


def same(found, wanted):
    for table in ("scores", "summary", "chunks", "curves"):
        pd.testing.assert_frame_equal(getattr(found, table), getattr(wanted, table), atol=1e-6)


def test_three_workers_score_as_one_does_although_one_is_killed(diary, tmp_path):
    edits = [
        Edit(
            write_video(tmp_path / f"a/{name}.mp4", panning(21, seed)),
            panning(21, seed // 2),
            prompt="a",
        )
        for seed, name in enumerate([*"abc", "kills-once", *"defg"])
    ]
    (broken := tmp_path / "a/broken.mp4").write_text("no video")
    edits.append(Edit(broken, panning(21), prompt="a"))
    wanted = kinemetric.score(edits, METRICS, cache=False)
    assert wanted.scores["status"].value_counts().to_dict() == {"ok": 32, "failed": 4}
    same(found := kinemetric.score(edits, METRICS, workers=3), wanted)
    assert len(diary("killed")) == 1
    assert len({pid for pid, _ in diary("decoded")}) >= 2
    assert len(diary("loaded")) == len({*map(tuple, diary("loaded"))}) > 0
    assert "3 workers" in found.run["hardware"]
    # All was cached here, so no worker starts.
    started = diary("started")
    same(kinemetric.score(edits, METRICS, workers=3), wanted)
    assert diary("started") == started


def test_fewer_videos_than_workers_through_the_command(diary, runs, command, tmp_path):
    for count in (3, 1):
        flags = "-m", "vde.subject", "--no-cache", "--out", tmp_path / str(count)
        assert command("score", runs[0], *flags, "--workers", count)[0] == 0
    same(kinemetric.load(tmp_path / "3"), kinemetric.load(tmp_path / "1"))
    assert len(diary("decoded")) == 2


def test_a_video_that_kills_every_worker_fails_alone(diary, runs):
    (runs[0] / "1.mp4").rename(runs[0] / "kills-always.mp4")
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}):
        scores = kinemetric.score(runs, FLICKERING, workers=2).scores.set_index("video")
    assert "every worker that was given it died" in scores.loc["kills-always.mp4", "reason"]
    assert scores["status"].tolist() == ["ok", "failed", "ok", "ok"]


def test_local_workers_listen_on_loopback_alone_and_only_to_their_run():
    # The connection of another test's download may linger.
    earlier = {each.laddr for each in psutil.Process().net_connections()}
    with contextlib.ExitStack() as stack:
        client = LocalWorkers(stack, 1, torch.device("cpu"), "fp32").client()
        client.wait_for_workers(1, timeout=60)
        processes = [psutil.Process(), *psutil.Process().children()]
        sockets = {each.laddr for process in processes for each in process.net_connections()}
        assert {each.ip for each in sockets - earlier} == {"127.0.0.1"}
        for scheme in ("tcp", "tls"):
            with pytest.raises((OSError, TypeError)):
                distributed.Client(scheme + client.scheduler.address[3:], timeout=0.5)


def test_workers_end_with_a_killed_script_that_has_no_main_guard(runs, tmp_path, monkeypatch):
    for folder in runs:
        (folder / "1.mp4").rename(folder / "slow.mp4")
    monkeypatch.setenv("WORKER_DIARY", str(diary := tmp_path / "diary"))
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PRELOAD", '["support.worker"]')
    (script := tmp_path / "script.py").write_text("from kinemetric.cli import main\nmain()")
    run = subprocess.Popen(
        [sys.executable, script, "score", *runs, "-m", FLICKERING, "--workers=2"]
    )
    while run.poll() is None and not (diary.exists() and diary.read_text().count("slow") > 1):
        time.sleep(0.05)
    workers = psutil.Process(run.pid).children()
    run.kill()
    run.wait(30)
    _, left = psutil.wait_procs(workers, 10)
    assert len(workers) == 2
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)


def test_a_cluster_of_the_users_own(diary, runs, command, tmp_path, monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as own:
        address = own.scheduler_address
        monkeypatch.chdir(tmp_path)
        flags = "-m", "vde.subject", "--no-cache", "--scheduler", address
        assert command("score", "a", "b", *flags, "--out", "out")[0] == 0
        same(kinemetric.load("out"), kinemetric.score(runs, "vde.subject", cache=False))
        batch = torch.rand(2, 5, 3, 32, 32, generator=torch.Generator().manual_seed(0))
        arrays = kinemetric.score(batch, "vbench.subject_consistency", scheduler=address)
        same(arrays, kinemetric.score(batch, "vbench.subject_consistency"))
        assert len(diary("loaded")) == 1
        monkeypatch.setattr(worker, "lib_digest", lambda: "another")
        status, said = command("score", "a", *flags)
        assert (status, "another Kinemetric" in said) == (2, True)
    for child in psutil.Process().children():  # Python's tracker of the cluster's semaphores.
        child.kill()
        child.wait()


def test_the_manuals_slurm_job_runs_with_this_machine_as_its_node(diary, tmp_path, monkeypatch):
    (job,) = [block for kind, block in docs.blocks(ROOT / "book/cluster.md") if kind == "bash"]
    monkeypatch.chdir(tmp_path)
    docs.runs()
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PORT", str(free.getsockname()[1]))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)  # noqa: PTH120
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PRELOAD", '["support.worker"]')
    slurm = 'srun() { exec "$@" --host 127.0.0.1; }; hostname() { echo 127.0.0.1; }'
    subprocess.run(["bash", "-c", f"{slurm}\n{job}"], check=True, timeout=120)
    (started,) = diary("started")
    with contextlib.suppress(psutil.NoSuchProcess):
        _, left = psutil.wait_procs([psutil.Process(int(started[0]))], 2)
        assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)
    same(kinemetric.load("results"), kinemetric.score(["runs/baseline", "runs/ours"], cache=False))


def test_mistakes_are_named(runs, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        for given, message in [
            ({"workers": -1}, "workers must be"),
            ({"workers": 2, "scheduler": address}, "not both"),
            ({"scheduler": address}, "Cannot reach"),
        ]:
            with pytest.raises(SetupError, match=message):
                kinemetric.score(runs, FLICKERING, **given)
    monkeypatch.setattr(crews, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"pip install .*\[cluster\]"):
        kinemetric.score(runs, FLICKERING, workers=2)


def test_each_worker_gets_a_gpu_of_those_that_the_job_was_given(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setitem(os.environ, "CUDA_VISIBLE_DEVICES", "4, 6")
    assert [gpu_of(n, torch.device("cuda")) for n in range(3)] == ["4", "6", "4"]
    assert [gpu_of(n, torch.device("cuda:1")) for n in range(2)] == ["6", "6"]
