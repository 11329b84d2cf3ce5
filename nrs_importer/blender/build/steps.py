"""Long work as a generator, which a script runs at once and the interface runs in slices."""

from __future__ import annotations

from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")


class Step(NamedTuple):
    done: float  # From 0 to 1.
    text: str
    waits_for: Future[Any] | None = None  # Going on before this is done would block.


Steps = Generator[Step, None, Result]


def within(steps: Steps[Result], start: float, end: float) -> Steps[Result]:
    """The same steps, as one part of a longer job."""
    try:
        while True:
            step = next(steps)
            yield step._replace(done=start + step.done * (end - start))
    except StopIteration as stop:
        return stop.value
    finally:
        steps.close()


def run(steps: Steps[Result], on_step: Callable[[Step], object] = lambda step: None) -> Result:
    try:
        while True:
            step = next(steps)
            on_step(step)
            if step.waits_for:
                wait([step.waits_for])
    except StopIteration as stop:
        return stop.value
    finally:
        steps.close()
