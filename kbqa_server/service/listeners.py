"""The server's listening sockets."""

import socket
import threading
import webbrowser
from contextlib import ExitStack

from kbqa_server.errors import KbqaError
from kbqa_server.protocol import join_address
from kbqa_server.service.control import Word
from kbqa_server.service.settings import Settings


def listen(settings: Settings, stack: ExitStack) -> dict[Word, socket.socket]:
    ports: dict[Word, int | None] = {"grpc": settings.port, "http": settings.http_port}
    listeners = {}
    for word, port in ports.items():
        if port is None:
            continue
        try:
            listener = socket.create_server(
                (settings.host, port),
                family=socket.AF_INET6 if ":" in settings.host else socket.AF_INET,
                backlog=4096,
                dualstack_ipv6=settings.host == "::",
            )
        except OSError as error:
            reason = (error.strerror or "").partition(" (while")[0]
            address = join_address(settings.host, port)
            raise KbqaError(f"The server can't listen on {address}: {reason}.") from error
        listener.setblocking(False)
        listeners[word] = stack.enter_context(listener)
    return listeners


def announce(settings: Settings, listeners: dict[Word, socket.socket], open_page: bool) -> None:
    addresses = {word: join_address(*it.getsockname()[:2]) for word, it in listeners.items()}
    print(f"Serving gRPC on {addresses['grpc']}", flush=True)
    if "http" in addresses:
        url = f"{'https' if settings.tls_cert else 'http'}://{addresses['http']}/"
        print(f"Serving the page and JSON on {url}", flush=True)
        if open_page:  # A browser in a terminal returns only when it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
