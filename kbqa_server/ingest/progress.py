"""Progress bars, which show on a terminal once a step has taken a second."""

from typing import NoReturn

from tqdm import tqdm


def progress_bar(step: str, total: int | None, unit: str) -> tqdm[NoReturn]:
    return tqdm(
        desc=step, total=total, unit=unit, unit_scale=True, delay=1, leave=False, disable=None
    )
