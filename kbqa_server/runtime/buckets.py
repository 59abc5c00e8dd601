"""What both GPU backends share. Each padded size has its own buffers and its own CUDA graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from threading import Lock

from kbqa_server.errors import UnavailableError
from kbqa_server.runtime.base import Network, OnFirstUse, Runtime, Tensors
from kbqa_server.runtime.cuda import Gpu
from kbqa_server.runtime.gpu_thread import on_gpu_thread
from kbqa_server.runtime.signature import (
    ROW_LIMITS,
    ROWS,
    Layout,
    Lengths,
    Signature,
    Spec,
    join,
    length_class,
    pad_into,
    padded,
    round_up,
    split,
)


class Buffers:
    """Tensors side by side in pinned memory and again on the GPU, so that one copy moves all."""

    def __init__(self, gpu: Gpu, specs: list[Spec], rows: int, lengths: Lengths) -> None:
        layout = Layout(specs, rows, lengths)
        self.host, self.device = gpu.allocate_pinned(layout.size), gpu.allocate(layout.size)
        self.arrays = layout.arrays(self.host)
        self.addresses = {name: self.device + offset for name, offset in layout.offsets.items()}


class Program(ABC):
    """One network, loaded on the GPU."""

    @abstractmethod
    def bind(self, inputs: Buffers, outputs: Buffers, lengths: Lengths) -> Callable[[], None]:
        """Returns what queues the network on the GPU's stream, from `inputs` to `outputs`."""

    @abstractmethod
    def close(self) -> None: ...


class _Bucket:
    """A network at one size. `lock` guards its host buffers."""

    def __init__(self, gpu: Gpu, loaded: _Loaded, rows: int, lengths: Lengths) -> None:
        self.lock = Lock()
        self.inputs = Buffers(gpu, loaded.signature.inputs, rows, lengths)
        self.outputs = Buffers(gpu, loaded.signature.outputs, rows, lengths)
        self._gpu = gpu
        gpu.upload(self.inputs.device, self.inputs.host)  # Binding may run the network.
        self._enqueue = loaded.program.bind(self.inputs, self.outputs, lengths)

    def run(self) -> None:
        self._gpu.upload(self.inputs.device, self.inputs.host)
        self._enqueue()
        self._gpu.download(self.outputs.host, self.outputs.device)
        self._gpu.wait()


class _Loaded:
    def __init__(self, signature: Signature, program: Program) -> None:
        self.signature, self.program = signature, program
        self.buckets: dict[tuple[int, ...], _Bucket] = {}


class GpuRuntime(Runtime):
    """Callers fill and read their buffers side by side, and take turns only on the GPU."""

    def __init__(
        self, name: str, networks: Mapping[str, Network], load: Callable[[Network, Gpu], Program]
    ) -> None:
        self.name = name
        self._closed = False
        self._gpu = gpu = self._on_gpu(Gpu)
        self._loaded = OnFirstUse(
            networks, lambda it: _Loaded(Signature(it), self._on_gpu(lambda: load(it, gpu)))
        )

    def run_narrow(self, network: str, inputs: Tensors) -> Tensors:
        loaded = self._loaded[network]
        rows, lengths = loaded.signature.measure(inputs)
        limit = ROW_LIMITS[length_class(padded(lengths))]
        return join([self._run(loaded, part) for part in split(inputs, rows, limit)])

    def ready(self) -> bool:
        """After a fault on the GPU, every CUDA call in this process fails."""
        try:
            self._on_gpu(self._gpu.wait)
        except UnavailableError:
            return False
        return True

    def close(self) -> None:
        def release() -> None:
            self._closed = True
            while self._loaded.opened:
                _, loaded = self._loaded.opened.popitem()
                loaded.buckets.clear()
                loaded.program.close()
            self._gpu.close()

        if not self._closed:
            self._on_gpu(release)

    def _run(self, loaded: _Loaded, inputs: Tensors) -> Tensors:
        rows, lengths = loaded.signature.measure(inputs)
        bucket = self._bucket(loaded, round_up(rows, ROWS), padded(lengths))
        with bucket.lock:
            # The spare rows keep an earlier call's inputs, which are as harmless as zeros.
            for name, array in bucket.inputs.arrays.items():
                pad_into(array[:rows], inputs[name])
            self._on_gpu(bucket.run)
            return {
                spec.name: spec.trim(bucket.outputs.arrays[spec.name], rows, lengths).copy()
                for spec in loaded.signature.outputs
            }

    def _bucket(self, loaded: _Loaded, rows: int, lengths: Lengths) -> _Bucket:
        size = (rows, *lengths.values())

        def make() -> _Bucket:
            if size not in loaded.buckets:
                loaded.buckets[size] = _Bucket(self._gpu, loaded, rows, lengths)
            return loaded.buckets[size]

        return loaded.buckets.get(size) or self._on_gpu(make)

    def _on_gpu[T](self, work: Callable[[], T]) -> T:
        def unless_closed() -> T:
            if self._closed:
                raise UnavailableError(f"The {self.name} backend is closed.")
            return work()

        return on_gpu_thread(unless_closed)
