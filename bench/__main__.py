"""Runs every CPU benchmark, and writes its tables and plots: python -m bench SUITES

SUITES has a folder for each suite, with its graph.* and its train.jsonl or test.jsonl.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

from bench.parts import PARTS, Part
from bench.report import fill_in, plot, table
from bench.workload import Workload
from kbqa_server import build_index

ROOT = Path(__file__).parents[1]
# These print their own figures. One that names a folder of models runs only if that is given.
SCRIPTS = {
    "scale": "scale 1_000_000 --oxigraph 1_000_000",
    "serving": "serving rates {index} {questions}",
    "accuracy": "accuracy {suites} {indexes} --models {models}",
    "unseen-accuracy": "accuracy {suites} {indexes} --models {unseen} --columns fast balanced",
    "refusals": "refusals {suites} {indexes} --models {unseen}",
}


def parse_arguments() -> argparse.Namespace:
    parts = [*PARTS, *SCRIPTS]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", type=Path)
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="%(default)s")
    parser.add_argument("--parts", nargs="+", choices=parts)
    parser.add_argument("--only", nargs="+", metavar="SUITE", help="else every suite")
    parser.add_argument(
        "--split", choices=("train", "test"), help="else train for speed and test for accuracy"
    )
    parser.add_argument("--models", type=Path, help="a model trained on each suite, by its name")
    parser.add_argument("--unseen", type=Path, help="a model that never saw each suite, likewise")
    parser.add_argument("--indexes", type=Path, help="keeps the indexes between runs")
    parser.add_argument(
        "--library", type=Path, default=ROOT / "build/cmake", help="the core's CMake build folder"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sample sizes")
    parser.add_argument("--docs", action="store_true", help="also update the pages in docs/")
    arguments = parser.parse_args()
    lacking = {
        part: option
        for part, script in SCRIPTS.items()
        for option in ("models", "unseen")
        if f"{{{option}}}" in script and not getattr(arguments, option)
    }
    for part in lacking.keys() & (arguments.parts or ()):
        parser.error(f"{part} needs --{lacking[part]}")
    arguments.parts = arguments.parts or [part for part in parts if part not in lacking]
    return arguments


class Run:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments = arguments
        self.indexes: Path = arguments.indexes or scratch
        self.split: str = arguments.split or "train"

    @cached_property
    def workloads(self) -> list[Workload]:
        arguments, workloads = self.arguments, []
        for graph in sorted(arguments.suites.glob("*/graph.*")):
            name = graph.parent.name
            if not arguments.only or name in arguments.only:
                index = self.indexes / f"{name}.kbqa"
                if not index.exists():
                    build_index([graph], index)
                model = arguments.models / name if arguments.models else None
                workloads.append(Workload(graph.parent, index, self.split, model))
        if not workloads:
            sys.exit(f"{arguments.suites} has no such suite: a folder with a graph.* file.")
        return workloads

    def script(self, name: str) -> str:
        arguments, first = self.arguments, self.workloads[0]
        paths = {"indexes": self.indexes, "index": first.index, "questions": first.questions_file}
        module, *rest = (word.format_map(vars(arguments) | paths) for word in SCRIPTS[name].split())
        if "--models" in rest:
            rest += ["--only", *(workload.name for workload in self.workloads)]
            rest += ["--split", arguments.split or "test"]
        command = [sys.executable, "-m", f"bench.{module}", *rest]
        return f"```\n{subprocess.check_output(command, text=True)}```"

    def part(self, name: str, part: Part) -> str:
        arguments = self.arguments
        count, workloads = max(2, int(part.count * arguments.scale)), self.workloads
        model = "each suite's own model" if arguments.models else "the general model"
        sample = part.sample.format(count=count, split=self.split, model=model)
        machine = describe_machine()
        rows = part.measure(workloads, count, arguments)
        text = f"{table(rows, part.targets)}\n\n{sample}, {machine}."
        (arguments.out / f"{name}.json").write_text(json.dumps(rows, indent=1))
        if part.plotted:
            columns = [column for column in rows[0] if part.plotted in column]
            for folder in [arguments.out] + [ROOT / "docs/plots"] * arguments.docs:
                plot(rows, columns, folder / f"{name}.png")
        if arguments.docs:
            fill_in(ROOT / "docs" / part.page, name, text)
        return text


def describe_machine() -> str:
    info = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in info if line.startswith("model name"))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {next(names, platform.machine())}, "
        f"load average {os.getloadavg()[0]:.1f} at the start"
    )


def main() -> None:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(arguments, Path(scratch))
        for name in arguments.parts:
            start = time.perf_counter()
            text = run.script(name) if name in SCRIPTS else run.part(name, PARTS[name])
            (arguments.out / f"{name}.md").write_text(text + "\n", "utf-8")
            print(f"## {name} ({time.perf_counter() - start:.0f} s)\n\n{text}\n", flush=True)


if __name__ == "__main__":
    main()
