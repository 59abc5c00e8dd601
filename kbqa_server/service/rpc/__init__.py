"""Serves gRPC methods over asyncio connections.

The core frames the calls (csrc/kbqa/wire). A unary call then costs one future and no task, and
the replies of one batch leave in one write.
"""

from kbqa_server.service.rpc.routes import Method
from kbqa_server.service.rpc.server import RpcServer

__all__ = ["Method", "RpcServer"]
