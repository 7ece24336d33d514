// Package diagnose says why a run failed, or why it does not go on.
//
// An inquiry looks at one run of one DAG: its task instances, the logs of those that failed,
// its source and its history and, for causes that no log states, import errors, pools, health
// and the event log. Where a task waits for another run, or a DAG for an asset, the search opens
// an inquiry there, and what that finds becomes the Upstream of the cause here.
//
// Only the run and its task instances are needed: whatever else cannot be read is
// named in the notes. All text in a result is masked, and was masked before it was cut.
//
// Whether a retry helps goes by the first evidence that fits: an automatic retry of a recent run got past the same failure;
// earlier tries failed the same way; or the kind of failure tends to pass (network, rate_limit, contention, vanished,
// stuck_in_queue) or to stay. A try that followed a clear is no evidence, since someone may have fixed the cause.
//
// Airflow 2 serves only today's source, and Airflow 3 overwrites a version's source after an edit that leaves its tasks alone.
// So source is the run's own only if the run's commit is the one that Airflow keeps. A file that has never loaded has no DAG
// id, and is matched by its name or traceback. A search costs the same requests on 5,000 DAGs as on 50, except that Airflow 2
// cannot list triggers, so the tasks of up to 100 DAGs are read.
package diagnose

import (
	"context"
	"slices"
	"strings"
	"time"

	"dagwright/internal/operate/airflow"
	"dagwright/internal/operate/live"
	"dagwright/internal/parallel"
	"dagwright/internal/redact"
)

// Request names what to diagnose. Only the DAG is needed.
type Request struct {
	airflow.Ref
	GroupID string
	// Now is the moment from which waiting times are counted.
	Now time.Time
}

// An inquiry is the part of a search that is about one DAG, and at most one of its runs.
type inquiry struct {
	*search
	Request
	far bool // the search came here by a link

	dag       airflow.DAG
	recent    past
	run       airflow.Run
	instances []airflow.TaskInstance
	partial   bool // instances are only those of the run that matter
	graph     *live.DAG
	source    []string // of the DAG's file, masked
	guessing  bool     // the DAG is unknown, and the causes are only candidates
	unusual   []Unusual
	pasts     taskPasts
}

// Run diagnoses the run that the request names or, with none, what is wrong with the DAG now or was last.
func Run(ctx context.Context, client *airflow.Client, masker *redact.Masker, request Request) (Diagnosis, error) {
	q := &inquiry{search: newSearch(client, masker, request.Now), Request: request}
	ctx, cancel := withTimeToAnswer(ctx)
	defer cancel()

	var err error
	if q.dag, err = q.view.Info(ctx, q.DAGID); err != nil {
		return q.unknownDAG(ctx, err)
	}
	diagnose := q.diagnoseDAG
	if q.RunID != "" {
		diagnose = q.diagnoseRun
	}
	causes, err := diagnose(ctx)
	if err != nil {
		return Diagnosis{}, err
	}
	return q.answer(append(causes, q.dagCauses(ctx, causes)...)), nil
}

// withTimeToAnswer ends the work a little early, so that what was found by then is still returned.
func withTimeToAnswer(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)*19/20)
	}
	return context.WithCancel(ctx)
}

// examine finds the causes in a run of the DAG that was asked about.
func (q *inquiry) examine(ctx context.Context, run airflow.Run) ([]Cause, error) {
	q.run = run
	if err := q.readInstances(ctx); err != nil {
		return nil, err
	}
	var causes []Cause
	if run.State != "success" || slices.ContainsFunc(q.instances, hasFailed) || q.TaskID != "" {
		q.readDefinition(ctx)
		failed, err := q.focus(ctx)
		if err != nil {
			return nil, err
		}
		causes = q.runCauses(ctx, failed)
	}
	if len(causes) == 0 {
		q.unusual = q.findUnusual(ctx)
	}
	return causes, nil
}

func (q *inquiry) runCauses(ctx context.Context, failed []airflow.TaskInstance) []Cause {
	causes := q.taskCauses(ctx, failed)
	switch {
	case q.run.State == "failed":
		causes = append(causes, q.endedCauses(ctx, len(causes) > 0)...)
	case !q.run.Finished():
		causes = append(causes, q.waitingCauses(ctx)...)
	}
	return causes
}

// readDefinition reads the DAG's edges and source.
func (q *inquiry) readDefinition(ctx context.Context) {
	var edgesErr error
	var edges parallel.Group
	edges.Go(func() { q.graph, edgesErr = q.view.DAG(ctx, q.DAGID) })
	var err error
	if !q.causesOnly {
		var text string
		text, err = q.view.Source(ctx, q.dag, q.run.Version)
		q.source = strings.Split(q.maskSource(text), "\n")
	}
	edges.Wait()
	q.missed("the DAG's edges", edgesErr)
	q.missed("the DAG's source", err)
}

// subject names the DAG, where that is not plain.
func (q *inquiry) subject() string {
	if q.far {
		return "DAG '" + q.DAGID + "'"
	}
	return "the DAG"
}

// missed notes a part that could not be read, and reports whether there was an error.
func (q *inquiry) missed(what string, err error) bool {
	if q.far {
		what += " (in " + q.subject() + ")"
	}
	if err != nil {
		q.note("Could not read %s: %s", what, q.clip(err.Error(), 160))
	}
	return err != nil
}

func (q *inquiry) answer(causes []Cause) Diagnosis {
	d := Diagnosis{
		Instance: q.client.Instance().Name, DAGID: q.DAGID, RunID: q.run.ID, RunState: q.run.State,
		RootCauses: append([]Cause{}, causes...), Unusual: q.unusual,
	}
	d.Recovery = q.clearAll(causes)
	q.shortenClears(d)
	d.Notes = q.allNotes()
	d.Summary = q.summary(causes)
	d.fit()
	return d
}
