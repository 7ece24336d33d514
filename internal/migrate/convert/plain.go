package convert

import (
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

// The plain form leaves scheduling to Prefect. Each place in the source that makes tasks, a site, becomes a @task, and
// the graph says how the flow submits them. What Airflow gave every task (a process, copied values, masked secrets) comes
// from the task runner in flowsteps/plain_runner.py, so nothing has to be proven about a task's own work. What must be
// known is all that it takes from the context, and that the rest of the file can do without the DAG and its tasks.
//
// Planning only reads. The file is edited once all its DAGs have a plan, and the result is read again as a check.

// A plainFile is a DAG file on its way to becoming plain Prefect.
type plainFile struct {
	*module
	c      *converter
	flows  []*plainFlow
	whyNot []string
	sites  map[syntax.Node]*site // by their calls

	// gone is the source that made and ordered the DAGs and their tasks, and kept the parts of it that are written again.
	gone, kept []syntax.Span
	// parts are the variables that hold DAGs, tasks, groups, or lists of them.
	parts map[*binding]bool
	// functions are the tasks' own, whose text may be edited.
	functions map[*syntax.FunctionDef]*ownFunction
	// globals are the names that the top level has once the file is written.
	globals map[string]bool
}

// A plainFlow is one of its DAGs.
type plainFlow struct {
	*plainFile
	*Flow
	// owner is the with statement or @dag function, or nil if the tasks are declared at the top level.
	owner syntax.Stmt
	block []syntax.Stmt
	tasks []*site // in the order of the source
	byID  map[string]*site
	order []*site // in which they are submitted
	// passed has the sites whose futures are among the arguments of each.
	passed map[*site][]*site

	params      []flowParameter
	checksTypes bool            // of its params
	takesConf   bool            // any other parameter
	variables   map[string]bool // those of flowVariables that tasks are given
	renderer    string          // the name of its Templates, once one is needed
	// comments stood at the DAG, and wiringComments at the lines that ordered its tasks.
	comments, wiringComments string
	description              syntax.Expr
	hooks                    []option
	dates                    []string // the arguments of @dated
}

// makePlain rewrites a file as plain Prefect. Otherwise it leaves the file alone, and returns why.
func (c *converter) makePlain(file *dagFile) (whyNot []string) {
	f := &plainFile{module: file.module, c: c, sites: map[syntax.Node]*site{}, parts: map[*binding]bool{}, functions: map[*syntax.FunctionDef]*ownFunction{}}
	for _, flow := range file.flows {
		f.flows = append(f.flows, &plainFlow{plainFile: f, Flow: flow, byID: map[string]*site{}, passed: map[*site][]*site{}, variables: map[string]bool{}})
	}
	each := func(stages ...func(*plainFlow)) func() {
		return func() {
			for _, stage := range stages {
				for _, p := range f.flows {
					stage(p)
				}
			}
		}
	}
	for _, stage := range []func(){
		each((*plainFlow).checkDAG, (*plainFlow).findOwner, (*plainFlow).findSites),
		f.findStatements,
		each((*plainFlow).readSettings, (*plainFlow).findPushes, (*plainFlow).readSites, (*plainFlow).planOrder),
		f.checkWhatRemains,
	} {
		if stage(); f.whyNot != nil {
			return f.whyNot
		}
	}
	before, edits := *file.module, file.Clone()
	if whyNot := f.write(); whyNot != "" {
		*file.module, file.File = before, edits
		return []string{whyNot}
	}
	for _, p := range f.flows {
		p.Form = FormPlain
		for i, task := range p.Tasks {
			p.Tasks[i].isLeftOut = p.byID[task.ID].isDropped
		}
	}
	return nil
}

// refuse gives a reason against the plain form, if it holds, and reports whether it does.
func (f *plainFile) refuse(holds bool, format string, args ...any) bool {
	const mostReasons = 5
	if holds && len(f.whyNot) < mostReasons {
		if reason := fmt.Sprintf(format, args...); !slices.Contains(f.whyNot, reason) {
			f.whyNot = append(f.whyNot, reason)
		}
	}
	return holds
}

func (f *plainFile) line(n syntax.Node) int { return f.Tree.File.Line(n.Range().Start) }

// keep notes that a node's source will be written again elsewhere.
func (f *plainFile) keep(n syntax.Node) { f.kept = append(f.kept, n.Range()) }

// text returns a node's source with the planned edits, and more.
func (f *plainFile) text(n syntax.Node, more ...rewrite.Edit) string {
	span, edits := n.Range(), slices.Clone(more)
	for _, e := range f.Edits() {
		if span.Contains(e.Span) {
			edits = append(edits, e)
		}
	}
	text, _ := rewrite.Apply(f.Tree.File, span, edits) // a conflict is reported for the whole file
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// expression returns what is written at one of the reader's places, if that is in this file.
func (f *plainFile) expression(at dag.Place) syntax.Expr {
	m, span := f.c.at(at)
	if m != f.module {
		return nil
	}
	e, _ := f.NodeAt(span).(syntax.Expr)
	return e
}

func (p *plainFlow) checkDAG() {
	d := p.DAG
	extra := otherArgument(d.Arguments, support.Find("pipelines.Pipeline"), "dag_id", "description", "schedule", "schedule_interval", "timetable",
		"start_date", "end_date", "catchup", "default_args", "max_active_runs", "tags", "doc_md", "params", "max_active_tasks", "concurrency", "dagrun_timeout",
		"on_failure_callback", "on_success_callback", "template_searchpath", "user_defined_macros", "user_defined_filters", "render_template_as_native_obj")
	p.refuse(len(p.Manual) > 0, "it has manual steps")
	p.refuse(len(p.Bridged) > 0, "it has bridged tasks")
	p.refuse(p.isImported, "another file imports its file")
	p.refuse(len(d.Tasks) == 0, "it has no tasks")
	p.refuse(slices.ContainsFunc(d.Groups, func(g *dag.Group) bool { return g.Mapped }), "it has a mapped task group")
	p.refuse(!d.Complete, "its graph is not known until it is loaded")
	if len(d.Assumptions) > 0 {
		p.refuse(true, "its graph rests on an assumption: %s", p.c.masker.Text(d.Assumptions[0].Reason))
	}
	p.refuse(setting(d, "default_args").Doubt != nil, "its default_args are not known")
	p.refuse(extra != "", "the DAG has the argument %s", extra)
	p.refuse(p.c.scriptsReadOwner || slices.ContainsFunc(p.closure(), func(m *module) bool { return readsOwner(m.Tree.File.Text) }),
		"its code reads a task's owner or e-mail address from the environment")
}

// readsOwner reports whether code names a variable of the environment that only a pipeline sets.
func readsOwner(code string) bool {
	return strings.Contains(code, "AIRFLOW_CTX_DAG_OWNER") || strings.Contains(code, "AIRFLOW_CTX_DAG_EMAIL")
}

// isAwaited reports whether a sensor in another DAG looks for this one's tasks, which then must all show in a run.
func (p *plainFlow) isAwaited() bool {
	return slices.ContainsFunc(p.c.result.Links, func(l dag.Link) bool { return l.Kind == dag.LinkSensor && l.Target().DAG == p.DAGID })
}

// otherArgument returns the first argument that makes a difference and is not one of those named, or "".
func otherArgument(arguments dag.Arguments, class *support.Symbol, names ...string) string {
	for _, a := range arguments {
		treatment, _ := class.Argument(a.Name)
		if treatment == support.Translated && !slices.Contains(names, a.Name) && !equalsLiteral(a.Value, "None") {
			return a.Name
		}
	}
	return ""
}
