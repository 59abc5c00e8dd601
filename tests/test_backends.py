"""The real networks, through the command that compiles them."""

import subprocess
import sys

from kbqa_server.model import NETWORKS

KBQA = [sys.executable, "-m", "kbqa_server"]


def test_compile_builds_a_plan_for_every_network(tmp_path, monkeypatch):
    monkeypatch.setenv("KBQA_CACHE", str(tmp_path / "cache"))
    subprocess.run([*KBQA, "compile", "--form=tensorrt", f"--out={tmp_path / 'out'}"], check=True)
    for name in NETWORKS:
        with (tmp_path / f"out/tensorrt/{name}.plan").open("rb") as plan:
            assert plan.read(4)[1:] == b"trt"
    for plan in tmp_path.rglob("*.plan"):
        plan.unlink()  # They take a gigabyte, and pytest keeps its folders.
