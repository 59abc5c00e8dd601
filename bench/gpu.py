"""The GPU benchmark: python bench/gpu.py --index INDEX --file QUESTIONS.txt

Compares each GPU backend with PyTorch in fp16 and with the CPU's answers, then load-tests the gRPC
server, with and without Triton. Each part is a process of its own, so one that fails or hangs
leaves its traceback and the rest still report.
"""

import argparse
import faulthandler
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gpu_parts

_TARGET_SPEEDUP = 2
_TARGET_AGREEMENT = 0.99


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", type=Path, required=True)
    parser.add_argument("--file", type=Path, required=True, help="distinct questions, one a line")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--backends", default="tensorrt,cuda", help="the first that runs is served")
    parser.add_argument("--skip", default="", help="any of pytorch,triton,serve")
    parser.add_argument("--questions", type=int, default=2000, help="how many answers to compare")
    parser.add_argument("--batch", type=int, default=64, help="questions in a timed network call")
    parser.add_argument("--seconds", type=float, default=3, help="the length of each load test")
    parser.add_argument("--rate", type=float, default=20_000, help="of the open-loop load tests")
    parser.add_argument("--workers", type=int, help="the server's, else its default")
    parser.add_argument("--instances", type=int, help="Triton's for each network, else its default")
    parser.add_argument("--timeout", type=float, default=180, help="seconds for each part")
    parser.add_argument("--out", type=Path, help="also write the figures here, as JSON")
    parser.add_argument("--part", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    return parser.parse_args()


class Part:
    """Starts `gpu_parts.<name>(options, backend)` in a new process."""

    def __init__(self, name: str, backend: str, work: Path, timeout: float) -> None:
        self._title, self._timeout, self._started = f"{name} {backend}", timeout, time.monotonic()
        self._file = work / f"{name}-{backend}.pickle"
        command = [sys.executable, *sys.argv, "--work", str(work), "--part", name, backend]
        self._process = subprocess.Popen(command, start_new_session=True)

    def result(self) -> Any:
        """None if it failed."""
        try:
            self._process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            self._process.send_signal(signal.SIGUSR1)
            time.sleep(0.5)
        finally:
            if self._process.poll() is None:
                os.killpg(self._process.pid, signal.SIGKILL)
        status = self._process.wait()
        state = f"FAILED with status {status}" if status else "done"
        print(
            f"[{self._title}: {state} after {time.monotonic() - self._started:.0f} s]", flush=True
        )
        return pickle.loads(self._file.read_bytes()) if self._file.exists() else None


def measure(options: argparse.Namespace, work: Path) -> dict[str, Any]:
    def start(name: str, backend: str) -> Part:
        return Part(name, backend, work, options.timeout)

    backends, skip = options.backends.split(","), options.skip.split(",")
    # Nothing is timed yet, so these run side by side.
    compiling = {backend: start("prepare", backend) for backend in backends}
    if start("reference", "onnx").result() is None:
        sys.exit("The CPU backend failed, so there is nothing to compare with.")
    usable = [backend for backend, part in compiling.items() if part.result()]
    figures: dict[str, Any] = {"in_process": {}, "served": {}}
    if "pytorch" not in skip:
        figures["pytorch_ms"] = start("pytorch", "fp16").result()
    for backend in usable:
        if found := start("in_process", backend).result():
            figures["in_process"][backend] = found
    for backend in list(figures["in_process"])[:1]:
        for name in ("triton", "serve"):
            if name not in skip:
                figures["served"][f"{name} {backend}"] = start(name, backend).result()
    return figures


def report(figures: dict[str, Any]) -> None:
    baseline = figures.get("pytorch_ms") or {}
    print(f"\nTargets: {_TARGET_SPEEDUP}x PyTorch, {_TARGET_AGREEMENT:.0%} the CPU's answers.")
    for found in figures["in_process"].values():
        print(f"{found['runtime']}, in process: same answers {found['same_answers']}")
        print(f"  ask_many {found['rate']:,.0f} questions a second")
        for call, took in found["network_ms"].items():
            ratio = f"{baseline[call] / took:5.1f}x PyTorch fp16" if call in baseline else ""
            error = found["largest_difference"][call]
            print(f"  {call:<28}{took:8.3f} ms  differs from the CPU by {error:.3f}  {ratio}")
    for title, found in figures["served"].items():
        if not found:
            continue
        print(f"gRPC, {title}: same answers {found['same_answers']}")
        for load, run in found["loads"].items():
            if "best_rate" in run:
                print(f"  {load:<44}{run['best_rate'] or 0:8,.0f} a second with p99 in that limit")
                continue
            p50, p99 = (run["latency_ms"].get(it) for it in ("p50", "p99"))
            line = f"{run['throughput']:8,.0f} a second, p50 {p50} ms, p99 {p99} ms"
            print(f"  {load:<44}{line} {run['errors'] or ''}")


def main() -> None:
    options = arguments()
    if options.part:
        faulthandler.enable()
        faulthandler.register(signal.SIGUSR1)
        logging.basicConfig(format="%(message)s")
        logging.getLogger("kbqa").setLevel(logging.DEBUG)
        name, backend = options.part
        result = getattr(gpu_parts, name)(options, backend)
        (options.work / f"{name}-{backend}.pickle").write_bytes(pickle.dumps(result))
        return
    with tempfile.TemporaryDirectory() as work:
        figures = measure(options, Path(work))
    report(figures)
    if options.out:
        options.out.write_text(json.dumps(figures, indent=1))
    if not figures["in_process"]:
        sys.exit("No backend ran.")


if __name__ == "__main__":
    main()
