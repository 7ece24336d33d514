package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"dagwright/internal/operate/airflow"
	"dagwright/internal/operate/recovery"
)

// recoveryTime is what a recovery may take besides its wait. One outage can be hundreds of runs.
const recoveryTime = 10 * time.Minute

// RecoverInput is the input of [Recover].
type RecoverInput struct {
	RunTarget
	TaskID      string `json:"task_id,omitempty"`
	Since       string `json:"since,omitempty" jsonschema:"Take every run that failed since: 2h, 3d or a date"`
	WaitSeconds *Int   `json:"wait_seconds,omitempty" jsonschema:"Needed for the steps that follow others"`
	Preview
	// Planned, if set, is shown the plan before it is carried out.
	Planned func(Recovered) `json:"-"`
}

func (in RecoverInput) target() TaskTarget {
	return TaskTarget{RunTarget: in.RunTarget, TaskID: in.TaskID}
}

func (in RecoverInput) patience() time.Duration {
	return time.Duration(*cmp.Or(clamp(in.WaitSeconds, maxWaitSeconds), new(0))) * time.Second
}

func (in RecoverInput) wait() time.Duration { return recoveryTime + in.patience() }

// Recovered is a plan, and after a real recovery what became of each step.
type Recovered struct {
	Summary  string `json:"summary"`
	Instance string `json:"instance"`
	DryRun   bool   `json:"dry_run"`
	// Green says that nothing is left to do.
	Green bool             `json:"green"`
	Steps []*recovery.Step `json:"steps"`
	Notes []string         `json:"notes,omitempty"`

	fellShort bool
}

// Found reports whether a real recovery fell short. With no wait, steps that are running have not.
func (r Recovered) Found() bool { return r.fellShort }

// Recover is airflow_recover.
func Recover() Op[RecoverInput, Recovered] {
	return Op[RecoverInput, Recovered]{About{
		Name: "airflow_recover", Toolset: Operate, Effect: ChangesAirflow,
		Description: "Once the cause is fixed, recover a run, a DAG's latest run or a whole outage in one plan, upstream first: " +
			"clears the true causes, then settles the parents and sensors that waited. Repeats nothing that succeeded.",
	}, (*Service).recover}
}

func (s *Service) recover(ctx context.Context, in RecoverInput) (Recovered, error) {
	client, request, err := s.openRecovery(ctx, in)
	if err != nil {
		return Recovered{}, err
	}
	plan, err := recovery.New(ctx, client, request)
	if err != nil {
		return Recovered{}, err
	}
	report := func() Recovered {
		return Recovered{
			Summary: plan.Summary(), Instance: client.Instance().Name, DryRun: *in.DryRun, Green: plan.Green(),
			Steps: append([]*recovery.Step{}, plan.Steps...), Notes: plan.Notes,
		}
	}
	if !*in.DryRun {
		if in.Planned != nil && len(plan.Steps) > 0 {
			var planned Recovered // a copy, since masking could change an id that a step needs
			data, _ := json.Marshal(report())
			_ = json.Unmarshal(data, &planned)
			maskValue(s.masker(), reflect.ValueOf(&planned).Elem())
			in.Planned(planned)
		}
		plan.Execute(ctx, s.execution(ctx, in.patience()))
	}
	out := report()
	underWay := in.patience() == 0 && !plan.Partial && plan.Count(recovery.Succeeded, recovery.Running) == len(plan.Steps)
	out.fellShort = !out.DryRun && !out.Green && !underWay
	return out, nil
}

func (s *Service) openRecovery(ctx context.Context, in RecoverInput) (*airflow.Client, recovery.Request, error) {
	request := recovery.Request{Now: time.Now()}
	since, err := parseSince(in.Since, request.Now)
	if err != nil {
		return nil, request, err
	}
	client, link, err := s.openForWrite(ctx, in, needInstance, *in.DryRun)
	if err != nil {
		return nil, request, err
	}
	hasRun := link.RunID != "" || !link.LogicalDate.IsZero()
	switch {
	case link.DAGID == airflow.All || link.RunID == airflow.All:
		err = Errorf(InvalidInput, "~ stands for all, which only listings take: give since to recover many runs")
	case link.DAGID == "" && (in.Since == "" || hasRun):
		err = Errorf(InvalidInput, "Say what to recover: a DAG, a run or a link, or a time (since, or --since) for every run that failed in it").With("fields", []string{"dag_id", "since"})
	case in.Since != "" && (hasRun || link.TaskID+link.GroupID != ""):
		err = Errorf(InvalidInput, "since takes whole runs, of one DAG or of all: leave out the run and the task, or since").With("field", "since")
	default:
		err = findRun(ctx, client, &link)
	}
	request.Ref, request.GroupID, request.Since = link.Ref, link.GroupID, since
	return client, request, err
}

// parseSince reads a span back from now, such as 90m or 1d12h, or a date.
func parseSince(text string, now time.Time) (time.Time, error) {
	if date, err := airflow.ParseTime("since", text); text == "" || err == nil && !date.IsZero() && date.Before(now) {
		return date.Time, nil
	}
	rest, days := strings.ToLower(strings.ReplaceAll(text, " ", "")), 0.0
	if count, after, found := strings.Cut(rest, "d"); found {
		if n, err := strconv.ParseFloat(count, 64); err == nil && n >= 0 && n < 36500 {
			rest, days = cmp.Or(after, "0s"), n
		}
	}
	span, err := time.ParseDuration(rest)
	if span += time.Duration(days * float64(24*time.Hour)); err != nil || span <= 0 {
		return time.Time{}, Errorf(InvalidInput, "Invalid since: give a span such as 90m, 2h or 3d, or a past date with the year first").With("field", "since")
	}
	return now.Add(-span), nil
}

// execution puts each write on record, reports progress, and waits for at most patience.
func (s *Service) execution(ctx context.Context, patience time.Duration) recovery.Execution {
	how := recovery.Execution{
		Changed: func(step *recovery.Step) {
			s.progress(ctx, strings.TrimSuffix(fmt.Sprintf("Step %d, %s %s: %s, %s", step.Number, step.DAGID, step.RunID, step.Outcome, step.Detail), ", "))
		},
		Wrote: func(step *recovery.Step, err error) {
			s.audit(ctx, "recover", err, "step", step.Action, "step_dag_id", step.DAGID, "step_dag_run_id", step.RunID, "task_ids", step.Tasks)
		},
	}
	if deadline, pause := time.Now().Add(patience), airflow.FirstPoll; patience > 0 {
		how.Pause = func() bool {
			left := time.Until(deadline)
			select {
			case <-time.After(min(pause, left)):
				pause = min(pause*3/2, airflow.LastPoll)
				return left > 0
			case <-ctx.Done():
				return false
			}
		}
	}
	return how
}
