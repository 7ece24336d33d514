package check

import (
	"fmt"

	"dagwright/internal/dag"
	"dagwright/internal/python/jinja"
)

// A pull is a task's xcom_pull of one id from its own DAG.
type pull struct {
	task
	id        string
	at        site
	origin    origin
	key       string // empty if it is not known
	amongMany bool   // in a list of ids
	anyOrder  bool   // it reads another run, or is in a callback
	guarded   bool   // may not happen in this task
}

// An origin is where a pull is written: a place in Python, or a template.
type origin struct {
	place    dag.Place
	template *jinja.Template
}

func (p *pass) findPulls() (pulls []pull) {
	for t := range p.tasks() {
		for _, call := range t.Pulls() {
			if !call.From(t.DAG.ID) {
				continue
			}
			for _, ids := range call.Tasks {
				for _, id := range ids.Names {
					pulls = append(pulls, pull{t, id, p.siteIn(t, call.Place), origin{call.Place, call.Template}, call.Key, len(ids.Names) > 1, call.OtherRun != "" || call.InCallback, call.Guarded})
				}
			}
		}
	}
	return pulls
}

// faultyPulls are those that are not right. A pull under a condition, in code that tasks
// share, is left alone if it is right for any of them.
func (p *pass) faultyPulls(right func(pull) bool) (faulty []pull) {
	for _, pull := range p.pulls() {
		isRight := right(pull)
		if pull.guarded && isRight {
			p.clear(pull.shared())
		} else if pull.guarded {
			pull.at.suspicion = p.suspicion(pull.shared())
		}
		if !isRight {
			faulty = append(faulty, pull)
		}
	}
	return faulty
}

// shared says what is the same for all tasks that make this pull: a place in Python or a template, and the id.
func (pull pull) shared() (at dag.Place, subject string) {
	if pull.origin.template != nil {
		return at, fmt.Sprint(pull.origin.template.Texts, len(pull.origin.template.Tags), pull.id)
	}
	return pull.origin.place, pull.id
}
