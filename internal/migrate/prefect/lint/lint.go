// Package lint finds what a move from Airflow tends to leave behind in a flow's
// file. It looks at that one file, and reports only what is sure.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/python/jinja"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

// A Severity says whether an Issue must be fixed.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// An Issue is a fault in a flow.
type Issue struct {
	// Kind is one of the errors completes_despite_failure, runs_after_failure, task_may_be_cancelled, airflow_import,
	// airflow_context, unrendered_jinja, undefined_name, copied_mask and not_in_prefect; or of the warnings lost_timeout,
	// lost_callback, hardcoded_secret, failure_stops_unrelated_tasks, fails_where_airflow_succeeds and changed_retry_delay.
	Kind     string   `json:"kind"`
	Severity Severity `json:"severity"`
	Line     int      `json:"line,omitempty"`
	Message  string   `json:"message"`
}

// Sort puts errors first, and then goes by line.
func Sort(issues []Issue) {
	slices.SortStableFunc(issues, func(a, b Issue) int { return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Line, b.Line)) })
}

type linter struct {
	tree    *syntax.Module
	issues  []Issue
	imports []string // dotted names
}

// Check returns the issues of a flow's file.
func Check(tree *syntax.Module) []Issue {
	l := &linter{tree: tree}
	var templates []syntax.Node
	renders := false
	syntax.Walk(tree, func(n syntax.Node, ancestors []syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Import:
			for _, alias := range n.Names {
				l.imported(n, alias.Name)
			}
		case *syntax.ImportFrom:
			for _, alias := range n.Names {
				l.imported(n, strings.Repeat(".", n.Level)+n.Module+"."+alias.Name)
			}
		case *syntax.Call:
			renders = renders || isRenderer(n, tree)
			l.call(n)
		case *syntax.Constant, *syntax.JoinedStr:
			_, isDoc := ancestors[len(ancestors)-1].(*syntax.ExprStmt)
			if !isDoc && contextIn(n, tree) != nil {
				templates = append(templates, n)
				return false
			}
		}
		return true
	})
	for _, n := range templates {
		if !renders {
			l.add("unrendered_jinja", n, "nothing renders the Jinja that reads %s, so it arrives as it is written; work the value out in Python", contextIn(n, tree)[0])
		}
	}
	l.undefinedNames()
	return l.issues
}

func (l *linter) add(kind string, at syntax.Node, format string, args ...any) {
	issue := Issue{kind, Error, l.tree.File.Line(at.Range().Start), fmt.Sprintf(format, args...)}
	if len(l.issues) == 0 || l.issues[len(l.issues)-1] != issue {
		l.issues = append(l.issues, issue)
	}
}

// contextIn returns the keys of Airflow's context that a string's Jinja reads. An f-string is taken as it is written.
func contextIn(n syntax.Node, tree *syntax.Module) []string {
	text := tree.File.Slice(n.Range())
	if constant, ok := n.(*syntax.Constant); ok {
		text = constant.Str
	}
	if !jinja.HasTags(text) {
		return nil
	}
	return taskcode.ContextIn(jinja.Skim(text), nil)
}

func isRenderer(call *syntax.Call, tree *syntax.Module) bool {
	callee := call.Func.Range()
	if attribute, ok := call.Func.(*syntax.Attribute); ok {
		callee.Start = callee.End - len(attribute.Attr)
	}
	name := tree.File.Slice(callee)
	return strings.Contains(strings.ToLower(name), "render") ||
		(name == "replace" || name == "sub") && len(call.Args) > 0 && strings.Contains(tree.File.Slice(call.Args[0].Range()), "{")
}

func (l *linter) imported(at syntax.Node, dotted string) {
	l.imports = append(l.imports, dotted)
	if top, _, _ := strings.Cut(dotted, "."); top == "airflow" {
		l.add("airflow_import", at, "an import from Airflow is left behind; the flow would need Airflow installed")
	}
	if instead, gone := removed()[dotted]; gone {
		l.add("not_in_prefect", at, "%s does not exist in Prefect 3; use %s", dotted, instead)
	}
}

// removed lists names from Prefect 1 and 2 that models still write.
var removed = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"prefect.Parameter": "a parameter of the flow function",
		"prefect.case":      "an if statement",
		"prefect.task_runners.SequentialTaskRunner": "plain calls, or ThreadPoolTaskRunner(max_workers=1)",
		"prefect.deployments.Deployment":            "prefect.yaml, or flow.deploy()",
		"prefect.deployments.DeploymentSpec":        "prefect.yaml, or flow.deploy()",
		"prefect.engine.signals.SKIP":               `Completed(name="Skipped")`,
		"prefect.tasks.shell.ShellTask":             "subprocess.run in a task",
		"prefect.schedules.CronSchedule":            "prefect.schedules.Cron",
		"prefect.schedules.IntervalSchedule":        "prefect.schedules.Interval",
		"prefect.blocks.system.JSON":                "prefect.variables.Variable",
		"prefect.blocks.system.String":              "prefect.variables.Variable",
	}
})

// foreignOptions lists keywords of Airflow's, or of an older Prefect's, that @task and @flow refuse.
var foreignOptions = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"task_id": "name", "dag_id": "name", "max_retries": "retries", "retry_delay": "retry_delay_seconds",
		"execution_timeout": "timeout_seconds", "timeout": "timeout_seconds", "on_failure_callback": "on_failure",
		"on_success_callback": "on_completion", "trigger_rule": "wait_for and allow_failure", "multiple_outputs": "a returned dictionary",
		"schedule": "a deployment", "schedule_interval": "a deployment", "start_date": "a deployment", "catchup": "a backfill",
		"default_args": "options on each task", "pool": "a concurrency limit",
	}
})

func (l *linter) call(call *syntax.Call) {
	if method := taskcode.Method(call); (method == "xcom_pull" || method == "xcom_push") && !l.hasOwnXCom() {
		l.add("airflow_context", call, "%s is left behind, and Prefect has no XCom; return the value and pass it as an argument", method)
	}
	if callee := resolve.Of(l.tree).Qualified(call.Func); callee != "prefect.task" && callee != "prefect.flow" {
		return
	}
	for _, k := range call.Keywords {
		if instead, foreign := foreignOptions()[k.Name]; foreign {
			l.add("not_in_prefect", k, "@%s has no option %s, so the file fails on import; use %s", syntax.LastName(call.Func), k.Name, instead)
		}
	}
}

// hasOwnXCom reports whether the file may get its ti from code that stands in for Airflow's.
func (l *linter) hasOwnXCom() bool {
	return strings.Contains(l.tree.File.Text, "def xcom_") || slices.ContainsFunc(l.imports, func(dotted string) bool {
		top, _, _ := strings.Cut(dotted, ".")
		isUsers := top != "airflow" && top != "prefect" && top != "contextlib"
		return isUsers && (strings.Contains(strings.ToLower(dotted), "xcom") || strings.Contains(strings.ToLower(dotted), "context"))
	})
}
