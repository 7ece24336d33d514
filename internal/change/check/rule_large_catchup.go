package check

import (
	"cmp"
	"slices"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
)

func largeCatchup() *Rule {
	return &Rule{
		Name: "large-catchup", Severity: Warning, strictly: Warning,
		Summary: "Catch-up is on, and more than 100 runs (threshold catchup_runs) are due since the start date. On Airflow 2 it is on unless it is turned off. " +
			"It is only a note if the DAG asks for it or has a LatestOnlyOperator, or if most DAGs leave it to a catchup_by_default that is not given.",
		Why:     "When the DAG is first unpaused, renamed or moved to another Airflow, all those runs start.",
		Fix:     "Set catchup=False and backfill what you need, or move start_date up. If Airflow has catchup_by_default off, say so under airflow_config in .dagwright.yaml.",
		compare: findLargeCatchups,
	}
}

// A catchup is what a DAG does about the runs that it has missed, apart from today's date.
type catchup struct {
	IsOff, IsAskedFor bool
	// IsUnsaid is set only for a DAG that runs by the clock.
	IsUnsaid   bool
	SkipsOlder bool
	// LargeFrom is when more runs are due than the threshold, in Unix time, or 0 for never.
	LargeFrom int64
	Start     string
}

func (p *pass) catchupOf(d *dag.DAG) (c catchup) {
	given, sure := d.Arguments.Get("catchup"), d.Arguments.Get("**") == nil
	if c.IsUnsaid = given == nil && p.runsByClock(d); given != nil {
		c.IsAskedFor, sure = given.Value.Bool()
		c.IsOff = given.Value.Text == "False"
	}
	if !sure || d.Parent != "" || !d.CatchesUp(p.Airflow) {
		return c
	}
	timetable, err := d.Timetable(cmp.Or(p.Airflow, catalog.Newest))
	if _, endIsKnown := d.Date("end_date"); err != nil || timetable.Start.IsZero() || !endIsKnown || d.Schedule.Assumed {
		return c
	}
	c.Start = timetable.Start.Format(time.DateOnly)
	c.SkipsOlder = slices.ContainsFunc(d.Tasks, func(t *dag.Task) bool { return t.Is("LatestOnlyOperator") })
	left := p.config.thresholds[catchupRuns]
	for run := range timetable.Runs(timetable.Start) {
		if left--; left < 0 {
			c.LargeFrom = run.StartsAt.Unix()
			break
		} else if run.StartsAt.Year() > farFuture {
			break
		}
	}
	return c
}

const farFuture = 2200

func findLargeCatchups(s *survey) {
	_, defaultIsGiven := s.Settings.Flag("scheduler.catchup_by_default")
	defaultIsInDoubt := !defaultIsGiven && s.mostLeaveCatchupUnsaid()
	for _, d := range s.dags {
		c, at, why := d.Catchup, d.At.site(), "catchup is on by default"
		if c.LargeFrom == 0 || c.LargeFrom > s.now.Unix() {
			continue
		} else if c.IsAskedFor {
			why = "catchup is on"
		}
		if c.IsAskedFor || defaultIsInDoubt || c.SkipsOlder {
			at = at.atMost(Note)
		}
		s.report(at, "%s, so with no history %q starts more than %d runs, from %s", why, d.ID, s.config.thresholds[catchupRuns], c.Start)
	}
}

// mostLeaveCatchupUnsaid is a sign that the deployment has turned it off.
func (s *survey) mostLeaveCatchupUnsaid() bool {
	const few = 3
	var off, unsaid int
	for _, d := range s.dags {
		if d.Catchup.IsUnsaid {
			unsaid++
		} else if d.Catchup.IsOff {
			off++
		}
	}
	return unsaid > few && unsaid > off
}
