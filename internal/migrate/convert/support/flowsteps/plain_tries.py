"""One try of a plain flow's task, in its own process."""

from __future__ import annotations

import io
import logging
import os
import pickle
import signal
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import cloudpickle
from prefect.utilities.callables import call_with_parameters

from flowsteps import tries
from flowsteps.context import context_variables, current
from flowsteps.errors import SkipStep, StepError, StepTimeout, Terminated
from flowsteps.plain_runs import context_of, this_run
from flowsteps.timeouts import time_limit
from flowsteps.xcom import RETURN_VALUE, stored

logger = logging.getLogger(__name__)


class Results(dict[str, Any]):
    """Several results of one task, by name. Each is copied when it is set, and one that never was is None."""

    def __init__(self, values: Any = ()) -> None:
        super().__init__(values)
        self._airflow = this_run.get().airflow

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, pickle.loads(cloudpickle.dumps(stored(value, self._airflow))))

    def __missing__(self, name: str) -> None:
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (dict(self),)

    def including(self, value: Any) -> Results:
        """Add the result that has no name."""
        self[RETURN_VALUE] = value
        return self


class Inherited:
    """Objects that were there before the fork. A try has them already, so they need no pickling."""

    def __init__(self, objects: Iterable[Any]) -> None:
        self._by_id = {id(item): item for item in objects}

    def dumps(self, value: Any) -> bytes:
        known, file = self._by_id, io.BytesIO()

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc, unused-ignore]
            def persistent_id(self, item: Any) -> int | None:
                return id(item) if id(item) in known else None

        Pickler(file).dump(value)
        return file.getvalue()

    def loads(self, data: bytes) -> Any:
        known = self._by_id

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: int) -> Any:
                return known[key]

        return Unpickler(io.BytesIO(data)).load()


def work(inherited: Inherited, order: bytes, arguments: dict[str, bytes]) -> int:
    """Call a task's function, tell the flow what came of it, and return the exit status."""
    function, ti, seconds = inherited.loads(order)
    context = context_of(ti.run, ti)
    this_run.set(ti.run)
    current.set(context)
    os.environ.update(context_variables(context))
    signal.signal(signal.SIGTERM, tries.terminate)
    try:
        with time_limit(timedelta(seconds=seconds or 0)):
            result = call_with_parameters(function, {name: inherited.loads(data) for name, data in arguments.items()})
        kept = result if isinstance(result, Results) else stored(result, ti.run.airflow)
        tries.call_original("end_try", cloudpickle.dumps(kept), None)
    except BaseException as error:
        if isinstance(error, SystemExit) and not error.code and ti.run.airflow == 2:
            tries.call_original("end_try", pickle.dumps(None), None)
            return 0
        if not isinstance(error, SkipStep):
            logger.error("The try failed", exc_info=error)
        tries.call_original("end_try", None, portable(inherited, error))
        return int(isinstance(error, (StepTimeout, Terminated)))
    return 0


def portable(inherited: Inherited, error: BaseException) -> bytes:
    """Pickle an exception, or else one that says the same. Prefect would take SystemExit for a crash of the flow."""
    try:
        if isinstance(error, Exception) and str(inherited.loads(data := inherited.dumps(error))) == str(error):
            return data
    except Exception:
        logger.debug("%s cannot be pickled", type(error).__name__)
    kind = TimeoutError if isinstance(error, StepTimeout) else StepError
    return pickle.dumps(kind(f"{type(error).__name__}: {error}"))
