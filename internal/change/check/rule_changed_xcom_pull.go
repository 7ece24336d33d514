package check

import (
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

func changedXComPull() *Rule {
	return &Rule{
		Name: "changed-xcom-pull", Severity: Warning, Upgrade: true,
		Summary: "An xcom_pull gives something else on Airflow 3: one that names no task, that reads a mapped task or several tasks, or that has a default. " +
			"So does the result of a mapped group.",
		Why: "The task quietly gets None, one value in place of a list, or a list with None in it.",
		Fix: "Name the tasks that push the key. Name a mapped task in a list, and leave out the Nones.",
		find: across(func(c *crossing) {
			c.findPythonPulls()
			c.findTemplatePulls()
			c.findGroupResults()
		}),
	}
}

// A madePull is one way in which a call of xcom_pull is made.
type madePull struct {
	taskcode.Pull
	by task // has no Task in a DAG's own callback
}

// A pullChange is what makes a call give on Airflow 3 what it gave on 2.
type pullChange struct {
	message string
	// argument is added to the call, and asList puts its task_ids in brackets.
	argument string
	asList   bool
	// takes says what to keep of the result: the first value that is not None, or all those.
	takes takes
}

type takes int

const (
	takesResult takes = iota
	takesFirst
	takesPresent
	takesPresentOrDefault
)

func (p pullChange) isFix() bool { return p.argument != "" || p.asList || p.takes != takesResult }

func (c *crossing) findPythonPulls() {
	made, order := map[*syntax.Call][]madePull{}, []dag.Place(nil)
	add := func(t task, pull taskcode.Pull) {
		if made[pull.Call] == nil {
			order = append(order, pull.Place)
		}
		made[pull.Call] = append(made[pull.Call], madePull{pull, t})
	}
	for t := range c.tasks() {
		for _, pull := range t.Pulls() {
			if pull.Call != nil {
				add(t, pull)
			}
		}
	}
	for _, u := range c.flow().Uses { // those in a DAG's callback, and in the methods of other objects
		if u.Path != "ti.xcom_pull" {
			continue
		}
		names := c.byName[u.File].names()
		call, _ := names.Parent(u.Node).(*syntax.Call)
		if call == nil || made[call] != nil {
			continue
		}
		for _, pull := range taskcode.Of(u.Tree, names.Parent(call)).Pulls() {
			for _, owner := range u.Owners {
				if pull.Place.File = u.File; pull.Call == call {
					add(owner, pull)
				}
			}
		}
	}
	for _, place := range order {
		if f, node := c.nodeAt(place); f != nil {
			if call, ok := node.(*syntax.Call); ok && syntax.LastName(call.Argument(0, "context")) != "context" {
				c.reportPythonPull(f, call, made[call])
			}
		}
	}
}

func (c *crossing) reportPythonPull(f *pyFile, call *syntax.Call, made []madePull) {
	loop, _ := f.names().Parent(call).(*syntax.Comprehension)
	isFiltered := loop != nil && slices.ContainsFunc(loop.Ifs, func(test syntax.Expr) bool {
		return f.text(test) == f.text(loop.Target) || f.text(test) == f.text(loop.Target)+" is not None"
	})
	change, dags := c.judgePull(made, isFiltered)
	if change.message == "" {
		return
	}
	found := c.report(f.at(call), "%s", change.message).affects(dags...)
	if !change.isFix() {
		return
	}
	found.fix("Keep what it gave", func(e *editor) {
		edited, ids := e.python(f.File), call.Argument(0, "task_ids")
		argument := strings.ReplaceAll(change.argument, `"`, quoteAt(f.names(), call))
		switch value, namesTasks := strings.CutPrefix(argument, "task_ids="); {
		case change.asList:
			edited.Wrap(ids, "[", "]")
		case namesTasks && ids != nil:
			edited.Replace(ids.Range(), value)
		case argument != "":
			edited.AddArgument(call, argument)
		}
		name := "value"
		if strings.Contains(f.text(call), name) {
			name = "pulled"
		}
		loop, test := name+" for "+name+" in ", " if "+name+" is not None"
		fallback := "None"
		if given := call.Argument(-1, "default"); given != nil {
			fallback = f.text(given)
		}
		switch {
		case change.takes == takesFirst:
			edited.Wrap(call, "next(("+loop, test+"), "+fallback+")")
		case change.takes == takesPresent, change.takes == takesPresentOrDefault && fallback == "[]":
			edited.Wrap(call, "["+loop, test+"]")
		case change.takes == takesPresentOrDefault && standsAlone(f, call):
			edited.Wrap(call, "["+loop, test+"] or "+fallback)
		case change.takes == takesPresentOrDefault:
			edited.Wrap(call, "(["+loop, test+"] or "+fallback+")")
		}
	})
}

func (c *crossing) findTemplatePulls() {
	for _, s := range c.templates() {
		calls, written := s.Calls("xcom_pull"), taskcode.TemplatePulls(s.Template)
		s.walk(func(x, parent *jinja.Expr) {
			i := slices.Index(calls, x)
			if i < 0 {
				return
			}
			var made []madePull
			for j, t := range s.owners {
				// What Python fills in is known only of the text that the task got.
				if s.rendered[j] != nil && len(s.rendered[j].Calls("xcom_pull")) == len(calls) {
					written = taskcode.TemplatePulls(s.rendered[j])
				}
				made = append(made, madePull{written[i], t})
			}
			isFiltered := parent != nil && parent.Kind == jinja.Filter && (parent.Text == "reject" || parent.Text == "select")
			if change, dags := c.judgePull(made, isFiltered); change.message != "" {
				if found := c.report(s.at(x.Start, x.End), "%s", change.message).affects(dags...); change.isFix() {
					found.fix("Keep what it gave", func(e *editor) { change.inTemplate(e, s, x) })
				}
			}
		})
	}
}

func (p pullChange) inTemplate(e *editor, s *templateSource, call *jinja.Expr) {
	ids := call.Argument(0, "task_ids")
	switch value, namesTasks := strings.CutPrefix(p.argument, "task_ids="); {
	case p.asList:
		s.wrap(e, ids, "[", "]")
	case namesTasks && ids != nil:
		s.replace(e, ids, value)
	case p.argument != "":
		closer := &jinja.Expr{Start: call.End - 1, End: call.End}
		if before := strings.TrimSpace(s.text[:closer.Start]); !strings.HasSuffix(before, ",") && len(call.Args) > 0 {
			p.argument = ", " + p.argument
		}
		s.replace(e, closer, p.argument+")")
	}
	fallback := "none"
	if given := call.Argument(-1, "default"); given != nil {
		fallback = strings.ReplaceAll(s.text[given.Start:given.End], "'", `"`)
	}
	endings := map[takes]string{takesFirst: "first | default(" + fallback + ")", takesPresent: "list", takesPresentOrDefault: "list or " + fallback}
	if rest, ok := endings[p.takes]; ok {
		s.wrap(e, call, "(", ` | reject("none") | `+rest+")")
	}
}

// judgePull returns a change with no message if the call gives what it did.
func (c *crossing) judgePull(made []madePull, isFiltered bool) (change pullChange, dags []*dag.DAG) {
	var owners []task
	for _, pull := range made {
		if pull.Unpacks {
			return change, nil
		}
		owners = append(owners, pull.by)
	}
	dags, old := c.dagsOf(owners, nil)
	if len(made) > 0 && !slices.ContainsFunc(made, func(p madePull) bool { return p.Tasks != nil }) {
		runsOnce := made[0].by.Task != nil && !runsManyTimes(made[0].by.DAG, made[0].by.Task)
		if change = c.judgeUnnamed(made, old); change.message != "" || !runsOnce {
			return change, dags
		}
	}
	if !old || made[0].PicksIndexes || isFiltered {
		return change, nil
	}
	var mapped, single, lists, mayLack bool
	for _, pull := range made {
		for _, ids := range pull.Tasks {
			lists, mayLack = lists || ids.IsList, mayLack || !ids.Whole || !pull.From(pull.by.DAG.ID)
			single = single || !ids.IsList && ids.Names == nil
			for _, id := range ids.Names {
				source := pull.by.DAG.Task(id)
				isMapped := source != nil && pull.From(pull.by.DAG.ID) && runsManyTimes(pull.by.DAG, source)
				mapped, single = mapped || isMapped && !ids.IsList, single || !isMapped && !ids.IsList
				mayLack = mayLack || source == nil || !c.surelyGets(pull, source)
			}
		}
	}
	switch {
	case mapped:
		change.message = "on Airflow 3, a pull from a mapped task that ran once gives its value, and not a list of one"
		if change.asList = !single && !lists; change.asList && mayLack {
			change.takes = takesPresentOrDefault
		}
	case lists && !single && mayLack:
		change = pullChange{message: "on Airflow 3, a pull from several tasks gives None for each that pushed nothing; 2 left those out", takes: takesPresent}
	case !lists && made[0].HasDefault:
		change = pullChange{message: "on Airflow 3, xcom_pull ignores its default unless it is given map_indexes", argument: "map_indexes=-1"}
	}
	return change, dags
}

// judgeUnnamed names the tasks that may have pushed the key, latest first, as Airflow 2 took the latest value.
func (c *crossing) judgeUnnamed(made []madePull, old bool) (change pullChange) {
	const mostNamed = 12
	var ids []string
	isElsewhere, isMapped, isClear := false, false, true
	type question struct {
		*dag.DAG
		key string
	}
	longest, named := map[question][]*dag.Task{}, map[*dag.Task]bool{}
	for _, pull := range made {
		sources := c.pushersFor(pull, old)
		for _, source := range sources {
			isElsewhere, isMapped = isElsewhere || source != pull.by.Task, isMapped || runsManyTimes(pull.by.DAG, source)
			named[source] = true
		}
		// Tasks that share the call must agree on where to look, but for how far the run has come.
		more, fewer := sources, longest[question{pull.by.DAG, pull.Key}]
		if len(more) < len(fewer) {
			more, fewer = fewer, more
		}
		longest[question{pull.by.DAG, pull.Key}] = more
		isClear = isClear && !slices.ContainsFunc(fewer, func(t *dag.Task) bool { return !slices.Contains(more, t) })
		hasKnownIDs := !slices.ContainsFunc(sources, func(t *dag.Task) bool { return strings.Contains(t.ID, "<") }) // which marks an unknown part
		isClear = isClear && pull.From(pull.by.DAG.ID) && !pull.AnyKey && hasKnownIDs
		isElsewhere = isElsewhere || old && !pull.From(pull.by.DAG.ID)
	}
	if !isElsewhere {
		return change
	}
	for _, pull := range made {
		for _, source := range slices.Backward(pull.by.DAG.Ordered()) {
			if id := `"` + source.ID + `"`; named[source] && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	change.message = "with no task_ids, Airflow 2 pulls the latest value that any task pushed, and 3 only this task's own; name the task"
	switch {
	case !isClear || len(ids) > mostNamed:
	case len(ids) == 1:
		change.argument = "task_ids=" + ids[0]
	case !isMapped:
		change.argument, change.takes = "task_ids=["+strings.Join(ids, ", ")+"]", takesFirst
	}
	return change
}

// pushersFor returns the tasks whose value a pull that names none may have got, latest first.
func (c *crossing) pushersFor(pull madePull, old bool) []*dag.Task {
	d := pull.by.DAG
	var known, possible, elsewhere []*dag.Task
	for _, t := range slices.Backward(d.Ordered()) {
		isBefore := pull.by.Task == nil || isUpstream(d, t, pull.by.Task) || t == pull.by.Task && (pull.InCallback || pull.Key != taskcode.ReturnKey || pull.OtherRun != "")
		switch pushes := c.pushes(c.code.Task(d, t), pull.Key); {
		case pushes >= mayPush && isBefore:
			if known = append(known, t); pushes == surelyPushes && t != pull.by.Task && c.isLastFor(pull, t, known) {
				return known
			}
		case pushes >= mayPush && pull.Key != taskcode.ReturnKey && pull.Key != "":
			elsewhere = append(elsewhere, t)
		case pushes == notKnownToPush && isBefore && old:
			possible = append(possible, t)
		}
	}
	switch {
	case !old && (pull.Key == taskcode.ReturnKey || slices.Contains(known, pull.by.Task)):
		return nil
	case known != nil:
		return known
	case elsewhere != nil:
		return elsewhere
	}
	return possible
}

// isLastFor reports whether a task that surely pushes has always run when the pull is made, and after all others that may push.
func (c *crossing) isLastFor(pull madePull, t *dag.Task, later []*dag.Task) bool {
	d := pull.by.DAG
	return c.surelyGets(pull, t) && !slices.ContainsFunc(d.Tasks, func(other *dag.Task) bool {
		isRival := !slices.Contains(later, other) && isUpstream(d, other, pull.by.Task) && !isUpstream(d, other, t)
		return isRival && c.pushes(c.code.Task(d, other), pull.Key) >= mayPush
	})
}

// surelyGets reports whether a task has always pushed the key by the time of a pull.
func (c *crossing) surelyGets(pull madePull, source *dag.Task) bool {
	d := pull.by.DAG
	if pull.by.Task == nil || pull.InCallback || c.pushes(c.code.Task(d, source), pull.Key) != surelyPushes {
		return false
	}
	return reaches(d, pull.by.Task, source, func(t *dag.Task) bool { return t.TriggerRule == dag.AllSuccess })
}

func isUpstream(d *dag.DAG, first, then *dag.Task) bool {
	return reaches(d, then, first, func(*dag.Task) bool { return true })
}

// reaches reports whether a way leads upstream from one task to another, leaving only tasks that pass a test.
func reaches(d *dag.DAG, from, to *dag.Task, passes func(*dag.Task) bool) bool {
	pending, seen := []*dag.Task{from}, map[string]bool{}
	for i := 0; i < len(pending); i++ {
		for _, id := range pending[i].Upstream {
			if !seen[id] && passes(pending[i]) {
				seen[id], pending = true, append(pending, d.Task(id))
			}
		}
	}
	return seen[to.ID]
}

func runsManyTimes(d *dag.DAG, t *dag.Task) bool {
	return t.Mapped || slices.ContainsFunc(d.Groups, func(g *dag.Group) bool { return g.Mapped && isInGroup(t, g) })
}
