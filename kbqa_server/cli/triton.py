import signal
from typing import Annotated, Literal

from typer import Option

from kbqa_server.cli import _options


def command(
    host: Annotated[
        str, Option(help="The address to listen on. It has no password.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="For gRPC. 0 takes a free one.")] = 8001,
    backend: Annotated[
        Literal["auto", "onnx", "cuda", "tensorrt"], Option(help="What runs the networks in it.")
    ] = "auto",
    instances: Annotated[
        int | None, Option(min=1, help="Processes for each network, else to suit the machine.")
    ] = None,
    model: _options.Model = None,
    encoder: _options.Encoder = None,
) -> None:
    """Run a Triton server that `--triton HOST:PORT` can share."""
    from kbqa_server.model import Model
    from kbqa_server.runtime.base import bind_model
    from kbqa_server.runtime.triton.server import triton_server

    networks = bind_model(Model.open(model, encoder))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with triton_server(networks, host=host, port=port, backend=backend, instances=instances) as at:
        try:
            print(f"Triton is ready at {at}.", flush=True)
            signal.pause()
        except KeyboardInterrupt:
            return
