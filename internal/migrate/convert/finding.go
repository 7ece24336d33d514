package convert

import (
	"slices"

	"dagwright/internal/python/syntax"
)

// A finding is something in the source that concerns whichever tasks and DAGs reach it.
type finding struct {
	module *module
	span   syntax.Span
	// Either it blocks, with a reason and advice, or it is a need.
	blocker        Blocker
	need           need
	subject        string
	reason, advice string
	// canBridge is set if the original code would work on the bridge.
	canBridge bool
	// unlessDAG is the one DAG, if any, that it does not block.
	unlessDAG string
}

// A need is what a piece of code counts on. Its finding's subject names the thing.
type need string

const (
	needVariable    need = "variable"
	needConnection  need = "connection"
	needUnlisted    need = "unlisted"     // a Variable or connection whose name is worked out at this place
	needLoadedGraph need = "loaded-graph" // the subject says what is not known until then
	needSecret      need = "secret"
	needWorker      need = "worker" // a path or environment variable that Airflow's installation had
	needKeyFile     need = "key-file"
	needHistory     need = "history" // a date of the last successful run
	needDates       need = "dates"
	needConf        need = "conf"
	needParams      need = "params"
	needAirflow2    need = "airflow-2" // only that version has it
	needVersion     need = "version"   // the versions differ on it
	needContext     need = "context"   // a call of get_current_context
	needProvider    need = "provider"  // a package that the task needs if it is bridged
	needDatabase    need = "database"  // a connection whose type is not known, and must be one that is translated
	needAutomation  need = "automation"
)

func blocks(kind Blocker, subject, reason, advice string) finding {
	return finding{blocker: kind, subject: subject, reason: reason, advice: advice}
}

func (f *finding) blocks(flow *Flow) bool { return f.blocker != "" && f.unlessDAG != flow.DAGID }

func needs(kind need, subject string) finding { return finding{need: kind, subject: subject} }

func (m *module) block(n syntax.Node, kind Blocker, subject, reason, advice string) {
	m.note(n, blocks(kind, subject, reason, advice))
}

func (m *module) note(n syntax.Node, found ...finding) {
	for _, f := range found {
		f.module, f.span = m, n.Range()
		m.findings = append(m.findings, &f)
	}
}

func has(found []*finding, kind need) bool {
	return slices.ContainsFunc(found, func(f *finding) bool { return f.need == kind })
}

// subjects returns what the findings of one kind name, sorted.
func subjects(found []*finding, kind need) []string {
	var names []string
	for _, f := range found {
		if f.need == kind {
			names = append(names, f.subject)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
