"""The options of the commands that call a server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from kbqa_server.client import Client

Token = Annotated[
    str | None,
    Option(envvar="KBQA_TOKEN", help="The server's token. The variable keeps it out of `ps`."),
]
Tls = Annotated[bool, Option("--tls", help="Connect with TLS.")]
CaFile = Annotated[
    Path | None, Option(help="Connect with TLS, and trust the certificates in this PEM file.")
]


def connect(address: str, *, token: str | None, tls: bool, ca_file: Path | None) -> Client:
    from kbqa_server.client import Client

    return Client(address, token=token, tls=tls, ca_file=ca_file, connections=1)
