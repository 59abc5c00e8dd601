"""Builds TensorRT plans, with TensorRT itself or with TensorRT-RTX."""

import logging
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kbqa_server.errors import KbqaError
from kbqa_server.runtime.base import Network, NotInstalledError
from kbqa_server.runtime.cache import cached
from kbqa_server.runtime.lowering_gpu import TensorRtLowering
from kbqa_server.runtime.signature import LENGTHS, ROW_LIMITS, ROWS, Signature

if TYPE_CHECKING:
    from kbqa_server.runtime.cuda import Gpu


class TensorRt:
    """The installed library, with the one logger that it allows a process."""

    def __init__(self) -> None:
        module = next((it for it in ("tensorrt", "tensorrt_rtx") if find_spec(it)), None)
        if module is None:
            raise NotInstalledError("TensorRT is not installed: add kbqa-server's `gpu` extra.")
        self.api: Any = import_module(module)
        self.name = module.replace("_", "-")
        self.is_rtx = module == "tensorrt_rtx"
        # It logs to standard output, where the answers go.
        debugging = logging.getLogger("kbqa").isEnabledFor(logging.DEBUG)
        levels = self.api.Logger
        self.logger = self.api.Logger(levels.WARNING if debugging else levels.INTERNAL_ERROR)

    def takes(self, gpu: Gpu) -> bool:
        """TensorRT-RTX builds a plan for any card, but runs only on those that it names."""
        major, minor = gpu.capability
        return not self.is_rtx or hasattr(self.api.ComputeCapability, f"SM{major}{minor}")

    def plan(self, network: Network, gpu: Gpu | None) -> Path:
        """The cached plan for the GPU in use. Without one, TensorRT-RTX's portable plan."""
        if gpu is None and not self.is_rtx:
            raise NotInstalledError("TensorRT needs a GPU to build a plan. TensorRT-RTX does not.")
        if gpu and not self.takes(gpu):
            raise KbqaError(f"TensorRT-RTX does not support the {gpu.name}.")
        target = f"{self.name} {self.api.__version__} {gpu.name if gpu else 'portable'}"
        name = re.sub(r"[^\w.]+", "-", f"{network.key}.{target}.plan")
        return cached(network.encoder.cache_folder / name, lambda: self._build(network, not gpu))

    def _build(self, network: Network, portable: bool) -> memoryview:
        api = self.api
        builder = api.Builder(self.logger)
        graph = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        config = builder.create_builder_config()
        if self.is_rtx and not portable:
            config.num_compute_capabilities = 1
            if not config.set_compute_capability(api.ComputeCapability.CURRENT, 0):
                raise KbqaError(f"{self.name} does not support this GPU.")
        parser = api.OnnxParser(graph, self.logger)
        if not parser.parse(TensorRtLowering(network).lower().SerializeToString()):
            cause = parser.get_error(0).desc()
            raise KbqaError(f"{self.name} can't read {network.graph}: {cause}.")
        signature = Signature(network)
        for length, rows in ROW_LIMITS.items():
            profile = builder.create_optimization_profile()
            least, usual, most = (ROWS[0], LENGTHS[0]), (rows // 4, length), (rows, length)
            for spec in signature.inputs:
                shapes = [
                    spec.shape(count, dict.fromkeys(signature.axes, size))
                    for count, size in (least, usual, most)
                ]
                profile.set_shape(spec.name, *shapes)
            config.add_optimization_profile(profile)
        plan = builder.build_serialized_network(graph, config)
        if plan is None:
            raise KbqaError(f"{self.name} could not build a plan for the {network.name} network.")
        return memoryview(plan)


@cache
def tensorrt() -> TensorRt:
    return TensorRt()
