"""All of a worker's connections."""

import asyncio
import time
from collections.abc import Callable, Mapping

from kbqa_server.service.rpc.connection import Connection
from kbqa_server.service.rpc.inbox import QUIET_SECONDS
from kbqa_server.service.rpc.routes import Method, Routes


class RpcServer:
    def __init__(self, methods: Mapping[str, Method], accepts: Callable[[bytes], bool]) -> None:
        self._routes = Routes(methods, accepts)
        self._connections: set[Connection] = set()

    def connection(self) -> asyncio.Protocol:
        return Connection(self._routes, self._connections)

    def ask_clients_to_reconnect(self) -> None:
        for connection in list(self._connections):
            connection.go_away(final=False)

    async def drain(self, seconds: float) -> None:
        """Finishes the calls under way. Clients close their connections as those end."""
        started = time.monotonic()
        self.ask_clients_to_reconnect()
        final = False
        while self._connections and time.monotonic() - started < seconds:
            await asyncio.sleep(0.02)
            if time.monotonic() - started > QUIET_SECONDS:
                for connection in list(self._connections):
                    if not final:
                        connection.go_away(final=True)
                    connection.end_quiet_streams()
                final = True
        for connection in list(self._connections):
            connection.abort()
