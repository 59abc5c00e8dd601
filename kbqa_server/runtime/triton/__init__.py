"""The networks inside NVIDIA's Triton server: its model repositories, its process and a client."""

from importlib.util import find_spec

from kbqa_server.runtime.base import NotInstalledError

if not find_spec("tritonclient"):
    raise NotInstalledError("Triton's client is not installed: add kbqa-server's `triton` extra.")
