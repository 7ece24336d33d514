"""What became of each step is kept with the flow run, so that a retry resumes where the run stopped."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING, Any

import flowruns

from flowsteps.rules import StepState

if TYPE_CHECKING:
    from flowsteps.context import StepRun

FINISHED = (StepState.SUCCESS, StepState.SKIPPED)


class Journal:
    """One flow run's records. The first time that the run starts is round 1, and each retry is another."""

    def __init__(self, client: Any, flow_run_id: Any) -> None:
        self._client, self._id = client, flow_run_id
        self._latest: dict[str, dict[int, dict[str, Any]]] = {}
        self.round = 1
        for record in flowruns.read_records(client, flow_run_id):
            copies = self._latest.setdefault(record["task_id"], {})
            if record.get("cleared"):
                for earlier in copies.values():
                    earlier["state"] = None
            else:
                copies[record["map_index"]] = record
            self.round = record["round"] + 1

    def latest(self, task_id: str, map_index: int) -> dict[str, Any] | None:
        return self._latest.get(task_id, {}).get(map_index)

    def has_finished(self, task_id: str, map_index: int | None = None) -> bool:
        """Whether a step succeeded or was skipped: one copy of it, or all."""
        copies = self._latest.get(task_id, {})
        chosen = [copies[map_index]] if map_index in copies else list(copies.values())
        return bool(chosen) and all(record["state"] in FINISHED for record in chosen)

    def is_unfinished(self, task_id: str) -> bool:
        """Whether a step failed or was cleared."""
        return task_id in self._latest and not self.has_finished(task_id)

    def write(self, ti: StepRun, *, ran: bool) -> None:
        values = ti.run.xcom.shelf.of(ti.task_id, ti.map_index)
        record = {
            "task_id": ti.task_id,
            "map_index": ti.map_index,
            "round": self.round,
            "ran": ran,
            "state": ti.state,
            "try_number": ti.try_number,
            "skips": sorted(ti.skips),
            "xcom": {key: base64.b64encode(value).decode() for key, value in values.items()},
        }
        try:
            flowruns.add_record(self._client, self._id, record)
        except Exception:
            ti.run.log.exception("%s could not be recorded, so a retry of this run would run it again", ti)

    def restore(self, ti: StepRun) -> bool:
        """Give a step its earlier outcome, unless it has to run: it did not finish, or one before it ran since."""
        record = self.latest(ti.task_id, ti.map_index)
        if record is None:
            return False
        ti.try_number = record["try_number"]
        ti.max_tries = ti.try_number + ti.step.retries
        if not record["ran"] or record["state"] not in FINISHED or record["round"] < ti.round:
            return False
        if self._prepares_for_rerun(ti):
            return False
        ti.state, ti.round, ti.skips = StepState(record["state"]), record["round"], set(record["skips"])
        for key, value in record["xcom"].items():
            ti.run.xcom.shelf.put(ti.task_id, ti.map_index, key, base64.b64decode(value))
        return True

    def _prepares_for_rerun(self, ti: StepRun) -> bool:
        """As in a clear, a setup runs again for the work that needs it."""
        later = ti.step.get_flat_relatives() if ti.step.is_setup else []
        teardowns = [step for step in ti.step.downstream_list if step.is_teardown]
        return any(
            self.is_unfinished(step.task_id) and (not teardowns or set(teardowns) & set(step.get_flat_relatives()))
            for step in later
        )
