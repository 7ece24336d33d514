// Package health is the morning check of one instance: what is down, broken, stuck or
// late, and what failed lately, grouped by incident.
//
// Each part is checked apart from the others. One that cannot be read, or is only
// sampled, is named in the report, which is then never "healthy".
//
// An incident is one cause and all that failed by it. Network errors are grouped by the host that they name, and one that names
// none joins the only outage within ten minutes of it. A trigger or sensor counts under the failure that it passed on.
package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"dagwright/internal/operate/airflow"
	"dagwright/internal/operate/diagnose"
	"dagwright/internal/parallel"
	"dagwright/internal/redact"
)

const (
	// maxListed is how many entries of each kind a report holds.
	maxListed = 20

	overdueAfter  = 15 * time.Minute
	maxErrorRunes = 300
)

// Status sums up a report.
type Status string

// The statuses.
const (
	Healthy     Status = "healthy"
	Attention   Status = "attention"   // something was found
	Incomplete  Status = "incomplete"  // nothing was found, but not everything could be checked
	Unreachable Status = "unreachable" // nothing could be checked
)

// Report is the state of one instance.
type Report struct {
	Instance     string              `json:"instance"`
	Status       Status              `json:"status"`
	Error        string              `json:"error,omitempty"` // why it is unreachable
	Version      string              `json:"version,omitempty"`
	Components   []airflow.Component `json:"components,omitempty"`
	Failures     []Failure           `json:"failures,omitempty"`
	ImportErrors []ImportError       `json:"import_errors,omitempty"`
	Warnings     []Warning           `json:"dag_warnings,omitempty"`
	FullPools    []FullPool          `json:"full_pools,omitempty"`
	Stuck        []StuckTask         `json:"stuck_tasks,omitempty"`
	Blocked      []BlockedRun        `json:"blocked_runs,omitempty"`
	Slow         []SlowTask          `json:"slow_tasks,omitempty"`
	Overdue      []OverdueDAG        `json:"overdue_dags,omitempty"`
	NotChecked   []string            `json:"not_checked,omitempty"`
	Notes        []string            `json:"notes,omitempty"` // what was sampled or cut short
}

// ImportError is a file that does not load, and the others that have the same error.
type ImportError struct {
	File      string   `json:"file"`
	Error     string   `json:"error"`
	AlsoIn    []string `json:"also_in,omitempty"`
	MoreFiles int      `json:"more_files,omitempty"`
}

// Warning is one of Airflow's own about a DAG.
type Warning struct {
	DAGID   string `json:"dag_id"`
	Message string `json:"message"`
}

// FullPool is a pool with no free slot.
type FullPool struct {
	Name    string `json:"name"`
	Slots   int    `json:"slots"`
	Waiting int    `json:"waiting_slots"`
}

// OverdueDAG is an active DAG whose next run should have been made by now.
type OverdueDAG struct {
	DAGID string       `json:"dag_id"`
	Due   airflow.Time `json:"due"`
	URL   string       `json:"ui_url"`
}

// Window is the time that a check looks at.
type Window struct{ Since, Now time.Time }

// checker fills in one report. Its parts run at once, each writing its own field.
type checker struct {
	client *airflow.Client
	masker *redact.Masker
	window Window

	tracer         diagnose.Tracer
	needsTriggerer bool
	incidents      []*incident

	mu     sync.Mutex // guards NotChecked and Notes
	report Report
}

// Check examines an instance. It returns when ctx ends, with what it has by then.
func Check(ctx context.Context, client *airflow.Client, masker *redact.Masker, window Window) Report {
	c := &checker{client: client, masker: masker, window: window, report: Report{Instance: client.Instance().Name}}
	version, err := client.Version(ctx)
	if err != nil {
		c.report.Status, c.report.Error = Unreachable, err.Error()
		return c.report
	}
	c.report.Version = version.Version

	c.tracer = diagnose.NewTracer(client, masker, window.Now)

	reasons := map[string][]string{}
	var parts parallel.Group
	for name, part := range map[string]func(context.Context) error{
		"components": c.components, "failures": c.failures, "import errors": c.importErrors, "DAG warnings": c.warnings,
		"pools": c.pools, "stuck tasks": c.stuck, "blocked runs": c.blocked, "slow tasks": c.slow, "overdue DAGs": c.overdue,
	} {
		parts.Go(func() {
			if err := part(ctx); err != nil {
				c.mu.Lock()
				defer c.mu.Unlock()
				reasons[err.Error()] = append(reasons[err.Error()], name)
			}
		})
	}
	parts.Wait()
	c.join()
	for reason, names := range reasons {
		slices.Sort(names)
		c.report.NotChecked = append(c.report.NotChecked, strings.Join(names, ", ")+": "+reason)
	}
	slices.Sort(c.report.NotChecked)
	c.report.Notes = slices.Compact(slices.Sorted(slices.Values(c.report.Notes)))
	c.report.Status = c.report.status()
	return c.report
}

// join fills in what rests on more than one part.
func (c *checker) join() {
	for _, in := range listed(c, c.incidents, len(c.incidents), "causes of failure") {
		c.report.Failures = append(c.report.Failures, c.row(in))
	}
	unread := c.tracer.Notes()
	for _, text := range listed(c, unread, len(unread), "things that could not be read") {
		c.note("%s", strings.TrimSuffix(text, "."))
	}
	c.report.Blocked = listed(c, c.report.Blocked, len(c.report.Blocked), "blocked DAGs")
	// An instance that defers no task needs no triggerer, and Airflow gives no status for one that never ran.
	components := c.report.Components
	if c.needsTriggerer && components != nil && !slices.ContainsFunc(components, func(c airflow.Component) bool { return c.Name == "triggerer" }) {
		c.report.Components = append(components, airflow.Component{Name: "triggerer", Status: "absent"})
	}
}

func (r Report) status() Status {
	dragging := slices.ContainsFunc(r.Slow, func(t SlowTask) bool { return t.Running })
	down := slices.ContainsFunc(r.Components, func(c airflow.Component) bool { return c.Status != "healthy" })
	switch {
	case down || dragging || len(r.Failures)+len(r.ImportErrors)+len(r.Warnings)+len(r.FullPools)+len(r.Stuck)+len(r.Blocked)+len(r.Overdue) > 0:
		return Attention
	case len(r.NotChecked)+len(r.Notes) > 0:
		return Incomplete
	}
	return Healthy
}

func (c *checker) note(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.Notes = append(c.report.Notes, fmt.Sprintf(format, args...))
}

// listed keeps the first rows of total, and notes if that leaves any out.
func listed[T any](c *checker, rows []T, total int, what string) []T {
	rows = rows[:min(len(rows), maxListed)]
	if total > len(rows) {
		c.note("%d of %d %s are listed", len(rows), total, what)
	}
	return rows
}

// short masks text, then keeps its start.
func (c *checker) short(text string) string {
	runes := []rune(strings.TrimSpace(c.masker.Text(text)))
	if len(runes) > maxErrorRunes {
		return string(runes[:maxErrorRunes]) + "…"
	}
	return string(runes)
}

func (c *checker) components(ctx context.Context) (err error) {
	c.report.Components, err = c.tracer.View().Components(ctx)
	return err
}

func (c *checker) importErrors(ctx context.Context) error {
	broken, err := c.client.ImportErrors(ctx)
	var errs []ImportError
	places := map[string]int{} // in errs, by the error
	for _, e := range broken {
		text := c.short(afterLastFrame(e.Trace))
		i, shared := places[text]
		switch {
		case !shared:
			places[text], errs = len(errs), append(errs, ImportError{File: e.File, Error: text})
		case len(errs[i].AlsoIn) < maxListed:
			errs[i].AlsoIn = append(errs[i].AlsoIn, e.File)
		default:
			errs[i].MoreFiles++
		}
	}
	slices.SortStableFunc(errs, func(a, b ImportError) int { return cmp.Compare(len(b.AlsoIn), len(a.AlsoIn)) })
	c.report.ImportErrors = listed(c, errs, len(errs), "import errors")
	return err
}

// afterLastFrame is the exception that ends a traceback, on one line.
func afterLastFrame(trace string) string {
	lines := strings.Split(strings.TrimSpace(trace), "\n")
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line, `  File "`) || i == start && start > 0 && strings.HasPrefix(line, " ") {
			start = i + 1
		}
	}
	return strings.Join(lines[min(start, len(lines)-1):], " ")
}

func (c *checker) warnings(ctx context.Context) error {
	page, err := c.client.Records(ctx, airflow.Warnings, airflow.Ref{}, airflow.Window{Limit: maxListed})
	for _, row := range listed(c, page.Rows, page.Total, "DAG warnings") {
		c.report.Warnings = append(c.report.Warnings, Warning{DAGID: fmt.Sprint(row["dag_id"]), Message: c.short(fmt.Sprint(row["message"]))})
	}
	return err
}

func (c *checker) pools(ctx context.Context) error {
	pools, err := c.client.Pools(ctx)
	var full []FullPool
	for _, p := range pools {
		// A pool of no slots that nothing waits for has been switched off.
		if p.Full() && p.Slots+p.Scheduled > 0 {
			full = append(full, FullPool{Name: p.Name, Slots: int(p.Slots), Waiting: int(p.Scheduled)})
		}
	}
	slices.SortStableFunc(full, func(a, b FullPool) int { return cmp.Compare(b.Waiting, a.Waiting) })
	c.report.FullPools = listed(c, full, len(full), "full pools")
	return err
}

func (c *checker) overdue(ctx context.Context) error {
	page, err := c.client.DAGs(ctx, airflow.Window{Limit: airflow.MaxRows})
	var late []OverdueDAG
	for _, d := range page.Rows {
		if !d.Paused && !d.NextRunAfter.IsZero() && c.window.Now.Sub(d.NextRunAfter.Time) > overdueAfter {
			late = append(late, OverdueDAG{DAGID: d.ID, Due: d.NextRunAfter, URL: c.client.URL(airflow.Ref{DAGID: d.ID})})
		}
	}
	slices.SortStableFunc(late, func(a, b OverdueDAG) int { return a.Due.Compare(b.Due.Time) })
	c.report.Overdue = listed(c, late, len(late), "overdue DAGs")
	return err
}
