"""The one Triton that all of a server's workers use, when the operator names none."""

from contextlib import ExitStack
from dataclasses import replace

from kbqa_server.service.settings import Settings


class SharedTriton:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._servers: list[ExitStack] = []
        self._serves: list[str] = []
        self._address = ""

    def worker_settings(self) -> Settings:
        """Starts a Triton if the model on disk needs one. Earlier ones stay until `retire`."""
        settings = self._settings
        if settings.backend != "triton" or settings.triton:
            return settings
        from kbqa_server.model import Model
        from kbqa_server.runtime.base import bind_model
        from kbqa_server.runtime.triton.server import triton_server

        networks = bind_model(Model.open(settings.model, settings.encoder))
        keys = [network.key for network in networks.values()]
        if keys != self._serves:
            stack = ExitStack()
            self._address = stack.enter_context(triton_server(networks))
            self._servers.append(stack)
            self._serves = keys
        return replace(settings, triton=self._address)

    def retire(self) -> None:
        """Stops all but the newest."""
        while len(self._servers) > 1:
            self._servers.pop(0).close()

    def close(self) -> None:
        while self._servers:
            self._servers.pop().close()
