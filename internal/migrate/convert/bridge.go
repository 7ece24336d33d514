package convert

import (
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

// What has no translation can often run as it is, on Airflow's own code with no server or database. This file decides what does.

// A BridgedTask runs its original code, or only its callbacks, on Airflow's providers.
type BridgedTask struct {
	TaskID        string `json:"task_id"` // empty for the DAG's own callbacks
	Reason        string `json:"reason"`
	CallbacksOnly bool   `json:"callbacks_only,omitempty"`
}

// needsNoServer lists, as isListed reads it, the parts of Airflow that work without its scheduler and its database.
const needsNoServer = ` airflow.configuration airflow.contrib airflow.decorators airflow.exceptions airflow.hooks airflow.io airflow.kubernetes
	airflow.macros airflow.models.baseoperator airflow.models.baseoperatorlink airflow.models.BaseOperatorLink airflow.models.param
	airflow.notifications airflow.operators -airflow.operators.subdag -airflow.operators.subdag_operator airflow.providers
	-airflow.providers.fab -airflow.providers.standard.operators.hitl -airflow.providers.standard.triggers.external_task
	airflow.sdk.bases airflow.sdk.BaseOperatorLink airflow.sdk.conf airflow.sdk.exceptions airflow.sdk.io airflow.sdk.macros
	airflow.sdk.ObjectStoragePath airflow.sdk.task airflow.sdk.timezone airflow.secrets -airflow.secrets.metastore airflow.sensors
	airflow.settings.AIRFLOW_HOME airflow.settings.DAGS_FOLDER airflow.settings.json airflow.stats airflow.traces airflow.triggers
	-airflow.triggers.external_task airflow.utils -airflow.utils.cli -airflow.utils.db -airflow.utils.db_cleanup -airflow.utils.log.log_reader
	-airflow.utils.session -airflow.utils.sqlalchemy airflow.version `

// canBridge reports whether code that uses a name of Airflow's, or of a library built on it, can run on the bridge.
func canBridge(dotted string) bool {
	return !strings.HasPrefix(dotted, "airflow.") || isListed(needsNoServer, dotted)
}

// bridgeable marks a blocker that Airflow's own code can do instead, if that holds.
func bridgeable(f finding, holds bool) finding {
	f.canBridge = holds
	return f
}

// runsOnlyInTry reports whether a node is in a function that does not run on import, where the flow too must get past it.
func (m *module) runsOnlyInTry(n syntax.Node) bool {
	def, _ := resolve.Enclosing[*syntax.FunctionDef](m.Module, n)
	_, inTask := m.taskFunction(n)
	return inTask && (def == nil || def.Name != "__init__")
}

func isCallback(a dag.Argument) bool {
	return strings.HasPrefix(a.Name, "on_") && strings.HasSuffix(a.Name, "_callback")
}

func (f *finding) bridges(flow *Flow) bool { return f.canBridge && f.blocks(flow) }

// bridgeTask puts a task, or only its callbacks, on the bridge if it needs that. It returns the findings that this settles.
func (c *converter) bridgeTask(file *dagFile, flow *Flow, t *dag.Task, found []*finding, calls map[dag.Place]bool) []*finding {
	settled := slices.DeleteFunc(slices.Clone(found), func(f *finding) bool { return !f.bridges(flow) })
	if len(settled) == 0 {
		return nil
	}
	inWork := settled
	if slices.ContainsFunc(t.Arguments, isCallback) {
		inWork = slices.DeleteFunc(c.taskFindings(file, flow.DAG, t, calls, false), func(f *finding) bool { return !f.bridges(flow) })
	}
	if len(inWork) == 0 {
		c.addBridged(flow, BridgedTask{TaskID: t.ID, CallbacksOnly: true}, settled)
		return settled
	}
	if linksRuns(t) {
		return nil
	}
	c.addBridged(flow, BridgedTask{TaskID: t.ID}, inWork)
	flow.providers = append(flow.providers, subjects(found, needProvider)...)
	return settled
}

// linksRuns reports whether a task starts or awaits another DAG's run, which only a server can do for it.
func linksRuns(t *dag.Task) bool {
	row := rowOf(t)
	return row != nil && row.Symbol().Module == "links"
}

// bridgeDAG deals with the findings that no task has claimed. It returns those that it settles.
// Which tasks depend on such code is not known, so all go on the bridge, which checks that its graph is the flow's.
func (c *converter) bridgeDAG(flow *Flow, inCallbacks, shared []*finding) []*finding {
	doesNotBridge := func(f *finding) bool { return !f.bridges(flow) }
	inCallbacks, shared = slices.DeleteFunc(slices.Clone(inCallbacks), doesNotBridge), slices.DeleteFunc(slices.Clone(shared), doesNotBridge)
	if slices.ContainsFunc(flow.DAG.Tasks, linksRuns) || !flow.DAG.Complete {
		shared = nil
	}
	if len(shared) > 0 {
		flow.Bridged = slices.DeleteFunc(flow.Bridged, func(b BridgedTask) bool { return b.CallbacksOnly })
		for _, t := range flow.DAG.Tasks {
			if !flow.IsBridged(t.ID) {
				c.addBridged(flow, BridgedTask{TaskID: t.ID}, shared)
			}
		}
	}
	settled := slices.Concat(inCallbacks, shared)
	if len(settled) > 0 && slices.ContainsFunc(flow.DAG.Arguments, isCallback) {
		c.addBridged(flow, BridgedTask{CallbacksOnly: true}, settled)
	}
	return settled
}

func (c *converter) addBridged(flow *Flow, bridged BridgedTask, because []*finding) {
	// The task's own class says the most.
	first := because[max(slices.IndexFunc(because, func(f *finding) bool { return f.blocker == BlockOperator }), 0)]
	bridged.Reason = c.masker.Text(first.reason)
	flow.Bridged = append(flow.Bridged, bridged)
}

// IsBridged reports whether a task's work runs on the bridge.
func (f *Flow) IsBridged(taskID string) bool {
	return slices.ContainsFunc(f.Bridged, func(b BridgedTask) bool { return b.TaskID == taskID && !b.CallbacksOnly })
}

// bridgeCalls returns the lines that tell a pipeline what is bridged: a call for each reason.
func bridgeCalls(pipeline string, flow *Flow) string {
	if len(flow.Bridged) == 0 {
		return ""
	}
	text := "# These run on Airflow's providers, as " + bridgeOriginals + " has them. Edits here do not change them.\n"
	for _, same := range groupBy(flow.Bridged, func(b BridgedTask) BridgedTask { b.TaskID = ""; return b }) {
		keyword := "tasks="
		if same[0].CallbacksOnly {
			keyword = "callbacks_of="
		}
		var ids []string
		for _, b := range same {
			ids = append(ids, taskLiteral(b.TaskID))
		}
		text += wrapped("", pipeline+".bridge", []string{quote(same[0].Reason), keyword + listOf(ids)}, "")
	}
	return text + "\n\n"
}

// groupBy returns the items that share a key, in the order in which the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		at, seen := index[key(item)]
		if !seen {
			at, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// isListed reports whether a list has a dotted name. The longest entry that it starts with decides, and one with a minus takes a part out again.
func isListed(list, dotted string) bool {
	entries := strings.Fields(list)
	for name := dotted; name != ""; name = name[:max(strings.LastIndexByte(name, '.'), 0)] {
		if slices.Contains(entries, name) || slices.Contains(entries, "-"+name) {
			return slices.Contains(entries, name)
		}
	}
	return false
}
