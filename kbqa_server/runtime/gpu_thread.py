"""The thread that does all of a process's GPU work.

ONNX Runtime keeps its CUDA graphs by thread and has crashed under concurrent calls, and no other
CUDA call may overlap a capture.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_NAME = "kbqa-gpu"
_THREAD = ThreadPoolExecutor(1, thread_name_prefix=_NAME)


def on_gpu_thread[T](work: Callable[[], T]) -> T:
    if threading.current_thread().name.startswith(_NAME):
        return work()
    return _THREAD.submit(work).result()
