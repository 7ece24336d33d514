package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

func databaseAccess() *Rule {
	return &Rule{
		Name: "database-access", Severity: Error, Upgrade: true,
		Summary: "A task or a DAG file uses Airflow's own database, through a session, a model such as DagRun, or the airflow command.",
		Why:     "On Airflow 3 neither workers nor the DAG processor can reach it, so the task fails or the file does not load.",
		Fix: "Use what the task instance offers (get_dr_count, get_task_states, get_previous_dagrun, xcom_pull), " +
			"or Airflow's REST API through apache-airflow-client.",
		find: across(func(c *crossing) {
			for _, f := range c.files {
				if f.readings != nil && f.mentions("ession", "airflow.models", "airflow.api", "import models") {
					c.findDatabaseAccess(f)
				}
			}
			c.findDatabaseCommands()
		}),
	}
}

const noDatabase = "%s uses Airflow's metadata database, which tasks cannot reach on Airflow 3"

// findDatabaseAccess gives each function one finding.
func (c *crossing) findDatabaseAccess(f *pyFile) {
	reported := map[*syntax.FunctionDef]bool{}
	for _, use := range f.names().Uses {
		if variable := f.names().Binding(use); variable == nil || !strings.HasPrefix(variable.Import, "airflow") {
			continue
		}
		chain := f.names().Chain(use)
		e := chain[len(chain)-1]
		call, _ := f.names().Parent(e).(*syntax.Call)
		def, inFunction := resolve.Enclosing[*syntax.FunctionDef](f.names(), use)
		dotted := f.names().Qualified(e)
		asksBag := strings.HasSuffix(dotted, ".DagBag") && inFunction && strings.Contains(f.text(def), ".get_dag(") // which looks the DAG up there
		if !usesDatabase(dotted, call, e) && !asksBag || reported[def] || f.names().InAnnotation(use) || isForScripts(f, use) {
			continue
		}
		// In an old file, a function that no known task runs is still work to be done.
		if runners := c.flow().Runners(f.tree, use); f.old || !inFunction || runners != nil {
			dags, _ := c.dagsOf(runners, f)
			reported[def] = true
			c.report(f.at(e), noDatabase, f.text(e)).affects(dags...)
		}
	}
}

var databaseCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^|[;&|(]|\b(?:do|then) )\s*(airflow (?:connections|dags|db|pools|roles|tasks|users|variables) [a-z-]+)`)
})

// findDatabaseCommands finds the shell scripts that run Airflow's command line, which works on the database.
func (c *crossing) findDatabaseCommands() {
	for t := range c.tasks() {
		if a := t.Arguments.Get("bash_command"); a != nil && c.isOld(t.DAG) && strings.Contains(a.Value.Text, "airflow ") {
			if command := databaseCommand().FindStringSubmatch(a.Value.Text); command != nil {
				c.report(reachedFrom(t, a.Place), noDatabase, command[1]).affects(t.DAG)
			}
		}
	}
}

func usesDatabase(dotted string, call *syntax.Call, e syntax.Expr) bool {
	module, name := splitDotted(dotted)
	_, owner := splitDotted(module)
	isCalled := call != nil && call.Func == e
	switch {
	case name == "provide_session" || name == "create_session" || strings.HasPrefix(dotted+".", "airflow.settings.Session."):
		return true
	case strings.HasPrefix(dotted+".", "airflow.settings.engine."):
		return true
	case !isCalled:
		return false
	case strings.HasPrefix(dotted, "airflow.api.") || strings.HasPrefix(dotted, "airflow.utils.db.") || name == "clear_task_instances":
		return true
	case !strings.HasPrefix(dotted, "airflow.models."):
		return false
	case name == "DagBag":
		return call.Argument(-1, "read_dags_from_db") != nil
	case owner == "XCom": // the SDK has these, by run id
		return !slices.Contains([]string{"get_one", "set"}, name) || call.Argument(-1, "run_id") == nil
	}
	isModel := slices.Contains([]string{"DagModel", "DagRun", "Log", "Pool", "RenderedTaskInstanceFields", "SerializedDagModel", "TaskInstance"}, owner)
	return name == "TaskInstance" || isModel && name != "generate_run_id"
}

// isForScripts reports whether code runs only when its file is run as a program.
func isForScripts(f *pyFile, n syntax.Node) bool {
	for ; n != nil; n = f.names().Parent(n) {
		if guard, ok := n.(*syntax.If); ok && strings.Contains(f.text(guard.Test), "__main__") {
			return true
		}
	}
	return false
}
