"""A search page that puts an answer card above its full-text results, if one comes in time.

python examples/answer_card.py INDEX DOCUMENTS.jsonl

Each line of DOCUMENTS.jsonl has a "title" and a "body".
"""

import argparse
import asyncio
import json
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from html import escape
from pathlib import Path

from aiohttp import web

from kbqa_server import Engine, KbqaError, Result


class Documents:
    def __init__(self, documents: Iterable[dict[str, str]]) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE pages USING fts5(title UNINDEXED, words)")
        rows = ((it["title"], " ".join(words(f"{it['title']} {it['body']}"))) for it in documents)
        self._database.executemany("INSERT INTO pages VALUES (?, ?)", rows)

    def search(self, text: str) -> list[str]:
        # Quoted, so that nothing a user types is read as FTS5 syntax.
        query = " OR ".join(f'"{word}"' for word in words(text)) or '""'
        select = "SELECT title FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 10"
        return [title for (title,) in self._database.execute(select, [query])]

    def close(self) -> None:
        self._database.close()


def words(text: str) -> list[str]:
    """FTS5 doesn't split Chinese, so each of its characters counts as a word."""
    return re.findall(r"[一-鿿]|[^\W一-鿿]+", text)


async def card(engine: Engine, text: str, deadline: float) -> Result | None:
    try:
        result = await asyncio.wait_for(engine.ask_async(text, limit=5), deadline)
    except TimeoutError, KbqaError:  # The results are worth showing without a card.
        return None
    return result if result.status == "answered" else None


def render(text: str, result: Result | None, titles: list[str]) -> str:
    page = f'<!doctype html><form><input name="q" size="60" value="{escape(text)}"></form>'
    if result:
        answers = ", ".join(answer.label for answer in result.answers)
        answers += ", ..." if result.total > len(result.answers) else ""
        page += f"<aside><h2>{escape(answers)}</h2>{escape(result.query_graph.text)}</aside>"
    return page + "<ol>" + "".join(f"<li>{escape(title)}" for title in titles) + "</ol>"


def make_app(engine: Engine, documents: Documents, deadline: float) -> web.Application:
    async def search(request: web.Request) -> web.Response:
        text = request.query.get("q", "")
        result, titles = await asyncio.gather(
            card(engine, text, deadline), asyncio.to_thread(documents.search, text)
        )
        return web.Response(text=render(text, result, titles), content_type="text/html")

    app = web.Application()
    app.router.add_get("/", search)
    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index")
    parser.add_argument("documents", type=Path)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--deadline-ms", type=float, default=50)
    arguments = parser.parse_args()
    lines = filter(bytes.strip, arguments.documents.read_bytes().splitlines())
    with (
        closing(Documents(map(json.loads, lines))) as documents,
        Engine.open(arguments.index) as engine,
    ):
        engine.ask_many(["warm up"])  # The first question loads the networks.
        app = make_app(engine, documents, arguments.deadline_ms / 1000)
        web.run_app(app, host="127.0.0.1", port=arguments.port)


if __name__ == "__main__":
    main()
