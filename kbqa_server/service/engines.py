"""A worker's engine, which can be replaced while calls run on it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Condition

from kbqa_server.engine import Engine
from kbqa_server.errors import UnavailableError
from kbqa_server.options import AskOptions
from kbqa_server.runtime.base import bind_model
from kbqa_server.runtime.signature import LENGTHS, Signature
from kbqa_server.service.logs import log
from kbqa_server.service.settings import Settings

_HARMLESS_QUESTION = "What is this?"


class Engines:
    def __init__(self, settings: Settings) -> None:
        self._current = _open(settings, needs_triton=False)
        self._users = Counter[Engine]()
        self._changed = Condition()

    @contextmanager
    def use(self) -> Iterator[Engine]:
        with self._changed:
            engine = self._current
            self._users[engine] += 1
        try:
            yield engine
        finally:
            with self._changed:
                self._users[engine] -= 1
                if engine is not self._current:
                    self._changed.notify_all()

    def reload(self, settings: Settings) -> None:
        """Returns when the old engine has done its last call. On a failure, it stays."""
        fresh = _open(settings, needs_triton=True)
        with self._changed:
            old, self._current = self._current, fresh
            self._changed.wait_for(lambda: not self._users[old])
            del self._users[old]
        old.close()

    def close(self) -> None:
        self._current.close()


def works(engine: Engine, options: AskOptions) -> bool:
    try:
        engine.answer_batch([_HARMLESS_QUESTION], options)
    except Exception:
        return False
    return True


def _open(settings: Settings, needs_triton: bool) -> Engine:
    engine = Engine.open(
        settings.index,
        model=settings.model and settings.model.resolve(),  # A link may move while we read.
        encoder=settings.encoder,
        backend=settings.backend,
        triton=settings.triton,
        threads=settings.threads_per_worker,
        corrections=settings.corrections,
        hidden=settings.hidden,
    )
    with ExitStack() as on_failure:
        on_failure.enter_context(engine)
        try:
            _warm_up(engine, settings)
        except UnavailableError as error:
            if needs_triton or not settings.triton:
                raise
            log.warning("Not serving until Triton is: %s", error)
        on_failure.pop_all()
    return engine


def _warm_up(engine: Engine, settings: Settings) -> None:
    """Networks load on first use. No caller should wait for that, and by then the model's folder
    may hold another model."""
    for name, network in bind_model(engine.model).items():
        engine.pipeline.runtime.run(name, Signature(network).example(1, LENGTHS[0]))
    engine.answer_batch([*settings.examples, _HARMLESS_QUESTION], settings.defaults)
