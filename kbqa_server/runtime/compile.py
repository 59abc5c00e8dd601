"""Writes the networks in each form that can be deployed."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from kbqa_server.errors import KbqaError
from kbqa_server.runtime.base import Network, NotInstalledError
from kbqa_server.runtime.devices import has_gpu
from kbqa_server.runtime.lowering_gpu import cuda_model
from kbqa_server.runtime.onnx_cpu import cpu_model
from kbqa_server.runtime.plans import tensorrt
from kbqa_server.runtime.vocabulary import int8_table


def compile_networks(
    networks: Sequence[Network], out: Path, forms: Sequence[str] | None, say: Callable[[str], None]
) -> None:
    """Writes a folder in `out` for each form. By default, each form whose packages are there."""
    for form in forms or ():
        if form not in _FORMS:
            raise KbqaError(f"The form must be one of {', '.join(_FORMS)}, not {form!r}.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise KbqaError(f"{out} already exists and is not an empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    for form in dict.fromkeys(forms or _FORMS):
        # A form appears whole or not at all.
        with tempfile.TemporaryDirectory(prefix=".", dir=out) as work:
            folder = Path(work, form)
            folder.mkdir()
            try:
                _FORMS[form](folder, networks)
            except NotInstalledError as error:
                if forms:
                    raise
                say(f"Left out {form}. {error}")
                continue
            say(f"Wrote {folder.rename(out / form)}")


def _onnx(folder: Path, networks: Sequence[Network]) -> None:
    for network in networks:
        shutil.copyfile(cpu_model(network), folder / f"{network.name}.onnx")
    for table in int8_table(networks[0].encoder):
        shutil.copyfile(table, folder / table.name)


def _cuda(folder: Path, networks: Sequence[Network]) -> None:
    for network in networks:
        shutil.copyfile(cuda_model(network), folder / f"{network.name}.onnx")


def _tensorrt(folder: Path, networks: Sequence[Network]) -> None:
    library, gpu = tensorrt(), None
    if has_gpu():
        from kbqa_server.runtime.cuda import Gpu

        card = Gpu()
        gpu = card if library.takes(card) else None
    for network in networks:
        shutil.copyfile(library.plan(network, gpu), folder / f"{network.name}.plan")


def _triton(folder: Path, networks: Sequence[Network]) -> None:
    from kbqa_server.runtime.triton.repository import write_repository

    write_repository(folder, networks, backend="auto", instances=2)


def _triton_native(folder: Path, networks: Sequence[Network]) -> None:
    from kbqa_server.runtime.triton.repository import write_native_repository

    write_native_repository(folder, networks)


_FORMS = {
    "onnx": _onnx,
    "cuda": _cuda,
    "tensorrt": _tensorrt,
    "triton": _triton,
    "triton-native": _triton_native,
}
