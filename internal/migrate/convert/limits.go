package convert

import (
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/prose"
)

// limits says where one flow does not behave as its DAG did, and what a person on call needs to know of it.
func limits(flow *Flow) []string {
	const mostNamed = 5
	notes := []string{"if its worker dies, the run is Crashed, and no retry, callback or clean-up task follows. Resume it with prefect flow-run retry."}
	var bridged, waiting []string
	for _, t := range flow.DAG.Tasks {
		if flow.IsBridged(t.ID) {
			bridged = append(bridged, t.ID)
		}
		if gaveUpItsWorker(t) {
			waiting = append(waiting, t.ID)
		}
	}
	notes = append(notes, "its worker cannot be on Windows, and what its tasks return is kept in Prefect's database. To run one task again with what follows it, "+
		"use python flowruns.py clear FLOW_RUN_ID TASK_ID.")
	if len(waiting) > 0 {
		notes = append(notes, "nothing is deferred or rescheduled, so the run keeps its worker, and the task its process, for as long as these wait: "+prose.Some(waiting, mostNamed)+".")
	}
	if len(bridged) > 0 {
		notes = append(notes, "each try of these takes some seconds to load Airflow, and fails if it asks for Airflow's database or for another run's XComs: "+prose.Some(bridged, mostNamed)+".")
	}
	return notes
}

func gaveUpItsWorker(t *dag.Task) bool {
	mode := t.Arguments.Get("mode")
	isAsync := slices.ContainsFunc(t.Classes, func(class string) bool { return strings.HasSuffix(class, "Async") })
	return isAsync || isSet(t, "deferrable") || (mode != nil && mode.Value.Text == "reschedule")
}
