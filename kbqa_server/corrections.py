"""Reads a user's extra names for entities and phrases for relations."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from kbqa_server.errors import KbqaError


class Corrections(NamedTuple):
    """Pairs of an id or a name that the graph has, and another way to say it."""

    entities: list[tuple[str, str]]
    relations: list[tuple[str, str]]


def read_corrections(path: Path | None) -> Corrections:
    if path is None:
        return Corrections([], [])
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise KbqaError(
            f"The corrections in {path} can't be read as UTF-8 TOML: {error}."
        ) from None
    pairs: dict[str, list[tuple[str, str]]] = {name: [] for name in Corrections._fields}
    for name, table in tables.items():
        if name not in pairs or not isinstance(table, dict):
            raise KbqaError(f"{path} may hold only [entities] and [relations], not {name!r}.")
        for target, value in table.items():
            words = value if isinstance(value, list) else [value]
            if not all(isinstance(each, str) and each.strip() for each in words):
                raise KbqaError(
                    f'In {path}, write {target!r} in quotes, with a list of texts: "name" = ["a"].'
                )
            pairs[name] += [(target, each) for each in words]
    return Corrections(**pairs)
