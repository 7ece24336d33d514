package check

import (
	"iter"
	"slices"
	"strings"
	"time"

	"dagwright/internal/dag"
)

// This file has what the rules that compare files know of each. They run after the files' own state is gone.

// An outline is a short summary of a DAG.
type outline struct {
	ID, File string
	// At is the call that makes it, and AtLine the line of its own file that leads there.
	At, AtLine spot
	// IDIsOpen is set if the id that it is given is not known.
	IDIsOpen bool

	Complete   bool
	Assumption string // that decides its shape
	// Possible is as in [pass.possibleIDs].
	Tasks, Groups, Possible idList

	// Cron is set only if its logical dates are certainly the times of this expression.
	Cron, Zone string
	Catchup    catchup
}

// An idList is sorted ids, one on each line. Most are never looked at, and one string is quick to store and load.
type idList string

func listOf[T any](all []T, id func(T) string) idList {
	ids := make([]string, len(all))
	for i, one := range all {
		ids[i] = strings.ReplaceAll(id(one), "\n", " ") // in the description of a part that is not known
	}
	slices.Sort(ids)
	return idList(strings.Join(slices.Compact(ids), "\n"))
}

func (l idList) ids() []string {
	return strings.FieldsFunc(string(l), func(r rune) bool { return r == '\n' })
}

// A link is a trigger, sensor or marker that names another DAG.
type link struct {
	dag.Link
	// At is the call that makes it, and AtTask the same as a task's place.
	At, AtTask spot
	// IsOwnCode is set if the user's class may do something else with the id.
	IsOwnCode    bool
	AsksForGroup bool
	// Delta is how far back a sensor looks, if DeltaDecides its date alone.
	Delta        time.Duration
	DeltaDecides bool
}

func (p *pass) outline(s *sheet) {
	for _, d := range p.DAGs {
		id := d.Arguments.Get("dag_id")
		o := outline{
			ID: d.ID, File: d.File, At: p.spotOf(within(d, d.Place)), IDIsOpen: id != nil && !id.Value.Known(),
			Complete: d.Complete, Assumption: dag.Deciding(d.Assumptions), Catchup: p.catchupOf(d),
		}
		if d.Place.File != d.File {
			o.AtLine = p.spotOf(site{Place: dag.Place{File: d.File, Line: d.Line}, dagFile: d.File})
		}
		o.Tasks = listOf(d.Tasks, func(t *dag.Task) string { return t.ID })
		o.Groups = listOf(d.Groups, func(g *dag.Group) string { return g.ID })
		if !settled(d) {
			o.Possible = listOf(p.possibleIDs(d), func(pattern string) string { return pattern })
		}
		if _, zoneIsKnown := d.Date("start_date"); d.Schedule.Kind == dag.ScheduleCron && !d.Schedule.Assumed && zoneIsKnown {
			o.Cron, o.Zone = d.Schedule.Text, d.Schedule.Timezone
		}
		s.Outlines = append(s.Outlines, o)
	}
	for l, owner := range p.links() {
		delta, decides := p.deltaOf(owner)
		s.Links = append(s.Links, link{
			Link: l, At: p.spotOf(within(owner.DAG, l.Place)), AtTask: p.spotOf(p.siteOf(owner)), Delta: delta, DeltaDecides: decides,
			IsOwnCode: owner.Method("execute", "poke") != nil, AsksForGroup: owner.Arguments.Get("external_task_group_id") != nil,
		})
	}
	s.MayHideDAGs = slices.ContainsFunc(p.Assumptions, func(a dag.Assumption) bool { return a.Decides })
	for _, u := range p.Unknowns {
		if u.DAG == "" && u.Broken {
			s.Unloadable = append(s.Unloadable, u.File)
		} else if u.DAG == "" {
			s.MayHideDAGs = true
		}
	}
}

// links yields the triggers, sensors and markers, each with its task.
func (p *pass) links() iter.Seq2[dag.Link, task] {
	return func(yield func(dag.Link, task) bool) {
		byID := byID(p.DAGs, func(d *dag.DAG) string { return d.ID })
		for _, l := range p.Links {
			d := byID[l.Owner().DAG]
			if l.Kind != dag.LinkAsset && d != nil && d.Task(l.Owner().Task) != nil && !yield(l, p.code.Task(d, d.Task(l.Owner().Task))) {
				return
			}
		}
	}
}

// byID has nil for an id that several have, as a link may mean any of them.
func byID[T any](all []*T, id func(*T) string) map[string]*T {
	found := make(map[string]*T, len(all))
	for _, one := range all {
		if _, repeated := found[id(one)]; repeated {
			found[id(one)] = nil
		} else {
			found[id(one)] = one
		}
	}
	return found
}

func (o *outline) isSettled() bool { return o.Complete && o.Assumption == "" }

// shape returns the DAG with the ids of its tasks and groups, and how sure those are.
func (o *outline) shape() *dag.DAG {
	d := &dag.DAG{ID: o.ID, File: o.File, Complete: o.Complete}
	if o.Assumption != "" {
		d.Assumptions = []dag.Assumption{{Reason: o.Assumption, Decides: true}}
	}
	for _, id := range o.Tasks.ids() {
		d.Tasks = append(d.Tasks, &dag.Task{ID: id})
	}
	for _, id := range o.Groups.ids() {
		d.Groups = append(d.Groups, &dag.Group{ID: id})
	}
	return d
}

// ids returns the text that is kept as it is, since it must be compared unmasked.
func (s *sheet) ids() string {
	var names []string
	for _, o := range s.Outlines {
		names = append(names, o.ID, o.Assumption, o.Cron, string(o.Tasks), string(o.Groups), string(o.Possible))
	}
	for _, l := range s.Links {
		names = append(names, l.From, l.FromTask, l.To, l.ToTask)
	}
	return strings.Join(names, "\n")
}

// A survey is a pass over the outlines of all files.
type survey struct {
	*pass
	sheets []*sheet
	dags   []*outline
	byID   map[string]*outline
	links  []*link
}

// survey runs the rules that compare files. The pass has no readings of its own.
func (p *pass) survey(sheets []*sheet) {
	s := &survey{pass: p, sheets: sheets}
	for _, one := range sheets {
		for i := range one.Outlines {
			s.dags = append(s.dags, &one.Outlines[i])
		}
		for i := range one.Links {
			s.links = append(s.links, &one.Links[i])
		}
	}
	s.byID = byID(s.dags, func(o *outline) string { return o.ID })
	for _, p.rule = range p.config.rules {
		if p.rule.compare != nil {
			p.rule.compare(s)
		}
	}
}
