package upgrade

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/reader"
	"dagwright/internal/taskcode"
)

// addNotes tells of the providers, and of what the upgrade had to assume.
func (p *Plan) addNotes(before, after *reader.Result, isOld func(*dag.DAG) bool, now time.Time) {
	imported := regexp.MustCompile(`airflow\.providers\.[\w.]+`)
	had, has := map[string]bool{"": true}, map[string]bool{}
	for _, change := range p.Changes {
		for _, dotted := range imported.FindAll(change.Old, -1) {
			had[catalog.Provider(string(dotted))] = true
		}
		for _, dotted := range imported.FindAll(change.New, -1) {
			has[catalog.Provider(string(dotted))] = true
		}
	}
	p.Providers = slices.DeleteFunc(slices.Sorted(maps.Keys(has)), func(provider string) bool { return had[provider] })
	if slices.Contains(p.Providers, "apache-airflow-providers-smtp") {
		p.Notes = append(p.Notes, "EmailOperator now sends through the connection smtp_default, and no longer through email_backend. Create that connection.")
	}

	var catchUp, dated, modern, uncompared []string
	code := taskcode.New(after)
	for _, d := range after.DAGs {
		old := counterpart(before, d)
		if !d.Complete && after.Repo.IsDeployed(d.File) && !p.holdsUp(d.ID, Unread) {
			uncompared = append(uncompared, d.ID)
		}
		switch {
		case !after.Repo.IsDeployed(d.File):
		case d.Schedule.Kind == dag.ScheduleNone && usesDates(code, d):
			dated = append(dated, d.ID)
		case !isOld(d) && old != nil && compareTimes(old, d, now) != "":
			modern = append(modern, d.ID)
		case old != nil && old.Arguments.Get("catchup") == nil && d.Arguments.Get("catchup") != nil:
			catchUp = append(catchUp, d.ID)
		}
	}
	p.note(catchUp, "got catchup=True, which was Airflow 2's default, so a new database or a long pause makes up every missed run. "+
		"If `airflow config get-value scheduler catchup_by_default` prints False on your Airflow 2, "+
		"say so under airflow_config in .dagwright.yaml and upgrade the old files again")
	p.note(uncompared, "were read, but their tasks depend on values that are not known, so old and new were not compared in full")
	p.note(dated, "have no schedule and use their logical date. On Airflow 3, a run that the command line or the API starts has none unless it is given one")
	p.note(modern, "import from Airflow 3, so their schedules were left as they are. If they still run on Airflow 2, pass --airflow 2")
}

func (p *Plan) note(ids []string, text string) {
	const shown = 3
	if len(ids) == 0 {
		return
	}
	names := strings.Join(ids[:min(shown, len(ids))], ", ")
	if len(ids) > shown {
		names += fmt.Sprintf(" and %d more", len(ids)-shown)
	}
	p.Notes = append(p.Notes, "These DAGs "+text+": "+names+".")
}

func usesDates(code *taskcode.Index, d *dag.DAG) bool {
	var reads []taskcode.Read
	for _, t := range d.Tasks {
		for _, body := range code.Task(d, t).Bodies() {
			reads = append(reads, body.Reads()...)
		}
		for _, template := range code.Task(d, t).Templates() {
			if template.Template != nil {
				reads = append(reads, taskcode.TemplateReads(template.Template)...)
			}
		}
	}
	return slices.ContainsFunc(reads, func(r taskcode.Read) bool { return r.From == taskcode.Context && catalog.NeedsLogicalDate(r.Name) })
}
