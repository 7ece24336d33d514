// Package chain takes a task through five roles (researcher, architect, planner,
// implementer, reviewer) and applies the reviewed change to the working tree.
//
// The roles work in a copy that has no ignored files, so nothing that they run touches
// the user's work. Nothing rests on what a model says that it did: snapshots of the copy
// give the change, and a gate of deterministic checks can overrule a reviewer's pass.
// A run that does not pass keeps its patch and its hand-offs, and can be resumed.
//
// Pi's roles give a verdict through a tool. Other agents' must stand alone after "## Verdict" or "Verdict:", and an unclear one
// is asked for once more. A run keeps the settings that it had when the implementer first changed a file. The project's checks
// run code that the implementer wrote, so they get no model's key.
package chain

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"dagwright/internal/change/chain/agent"
	"dagwright/internal/change/check"
	"dagwright/internal/git"
	"dagwright/internal/redact"
	"dagwright/internal/repo/project"
)

// Options describe a run.
type Options struct {
	// Dir is a folder in the working tree. Within, if set, must contain the whole tree.
	Dir, Within string
	Task        string
	// Diagnose, if set, gives the incident that the run starts from, as masked JSON.
	Diagnose func(context.Context) (string, error)
	// Chain names a definition; empty is "airflow".
	Chain            string
	PlanOnly, DryRun bool
	// Resume is the id of a run to go on with, or Latest.
	Resume string
	// Answer is the user's reply to the role that stopped the resumed run.
	Answer string
	// Models are by role; the key "" is for all others.
	Models map[string]string
	// FallbackModel is for roles to which neither Models nor the project gives one.
	FallbackModel string
	// MaxCost is in US dollars: 0 for the project's own limit, if any, or NoBudget.
	MaxCost float64
	// MayRaiseBudget lets MaxCost exceed the project's limit.
	MayRaiseBudget bool
	Agent          agent.Options
	// Secrets are masked wherever they stand.
	Secrets []string
	// OnEvent is called for one event at a time.
	OnEvent func(Event)
}

// maxNames bounds a list of names in a message.
const maxNames = 8

// NoBudget as MaxCost lifts any limit.
const NoBudget = -1

// run is a chain at work.
type run struct {
	record
	options  Options
	settings settings
	config   project.Config
	rules    check.Config
	repo     *git.Repository
	store    store
	agent    *agent.Agent
	masker   *redact.Masker
	log      *slog.Logger
	tree     *workspace
	facts    *facts

	// task and answers (by step) are unmasked for the models, unless they were read back from the store.
	task    string
	answers map[int]string
}

// Run takes a task through the chain. An error means that no step was started;
// after that, whatever happens is told in the Result.
func Run(ctx context.Context, options Options) (Result, error) {
	r, err := prepare(ctx, options)
	if err != nil {
		return Result{}, err
	}
	unlock, err := r.store.lock()
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if err := r.begin(ctx); err != nil {
		return Result{}, err
	}
	closeLog, err := r.openLog()
	if err != nil {
		return Result{}, err
	}
	defer closeLog()
	if r.tree, err = r.openWorkspace(ctx); err != nil {
		return Result{}, err
	}
	defer r.tree.close()

	r.announce()
	r.finish(ctx, r.runSteps(ctx))
	return r.Result, nil
}

func (r *run) announce() {
	r.log.Info("run_started", "task", r.task, "agent", r.Result.Agent, "chain", r.Definition.Name,
		"confined", r.Result.Confined, "dry_run", r.Result.DryRun, "resumed", r.options.Resume != "")
	verb := "Started"
	if r.options.Resume != "" {
		verb = "Resumed"
	}
	r.emit(RunStarted, fmt.Sprintf("%s run %s with %s", verb, r.Result.RunID, r.Result.Agent))
	if !r.Result.Confined && !r.Result.Fake {
		if r.agent.RunsCommands() {
			r.warn("this system has no Landlock: commands start in a working copy, but can read and write whatever you can")
		} else {
			r.warn("this system has no Landlock, so the roles read and edit files but run no commands; --allow-unconfined lets the implementer run them")
		}
	}
}

func (r *run) runSteps(ctx context.Context) error {
	if r.Result.Verdict == NoVerdict {
		if err := r.catchUp(ctx); err != nil {
			return err
		}
	}
	for i := r.nextStep(); i >= 0 && r.Result.Verdict == NoVerdict; i = r.nextStep() {
		if r.options.PlanOnly && i >= r.Definition.implementer() {
			r.Result.Status, r.Result.Answer = Planned, r.masker.Text(r.answers[i-1])
			return nil
		}
		if err := r.checkBudget(); err != nil {
			return err
		}
		if err := r.runStep(ctx, i); err != nil {
			return err
		}
	}
	return r.conclude(ctx)
}

// conclude acts on the run's verdict.
func (r *run) conclude(ctx context.Context) error {
	switch verdict := r.Result.Verdict; {
	case verdict.stops():
		r.Result.Status = Stopped
		return nil
	case !verdict.passes():
		r.Result.Status = Rejected
		return nil
	case !r.Result.DryRun && !r.Result.Applied:
		if err := r.deliver(ctx); err != nil {
			return err
		}
	}
	r.Result.Status = Passed
	return nil
}

func (r record) nextStep() int {
	return slices.IndexFunc(r.Result.Steps, func(step Step) bool { return step.Status != StepDone })
}

func (r record) hasChange() bool { return r.BaseTree != r.LastTree }

// judge settles what follows the review that is step i: a pass, the one retry, or a rejection.
func (r *run) judge(i int, verdict Verdict) {
	gate := r.Result.Gate
	switch {
	case len(gate.Blockers) > 0:
		if verdict != RetryRequired {
			r.emit(Notice, "the gate overrules the review: "+r.oneLine(strings.Join(gate.Blockers, "; ")))
		}
		verdict = RetryRequired
	case verdict == Pass && len(gate.Concerns)+len(gate.Holds) > 0:
		verdict = PassWithNotes
	}
	r.log.Info("verdict", "reviewer", string(r.Result.Steps[i].Verdict), "final", string(verdict))
	if verdict != RetryRequired || r.Result.Steps[i].Attempt > 1 {
		r.Result.Verdict = verdict
		return
	}
	r.emit(Notice, "the change goes back to the implementer for its one retry")
	r.Result.Steps = append(r.Result.Steps, pendingStep(r.Definition.stageOf(i+1).Agent, 2), pendingStep(r.Definition.stageOf(i+2).Agent, 2))
}

// checkBudget refuses further spending. A cost that is not known cannot be held to a limit.
func (r *run) checkBudget() error {
	limit, spent := r.MaxCost, r.Result.Usage
	if own := r.config.Chain.MaxCost; limit == 0 || own > 0 && limit > own && !r.options.MayRaiseBudget {
		limit = own
	}
	switch {
	case limit == 0 || limit == NoBudget || r.Result.Fake:
		return nil
	case spent.KnownCostUSD >= limit:
		return fmt.Errorf("the run has cost %s, and its budget is %s; resume it with a higher --max-cost", spent.Cost(), agent.Costing(limit).Cost())
	case spent.CostUSD == nil:
		return fmt.Errorf("the agent reports no cost for this model, so the budget of %s cannot be kept; "+
			"give the model's prices in the agent's settings and start again, or resume with --max-cost none", agent.Costing(limit).Cost())
	}
	return nil
}

func (r *run) finish(ctx context.Context, err error) {
	_, isHeld := errors.AsType[held](err)
	switch {
	case err == nil:
	case isHeld:
		r.Result.Status = Held
	case errors.Is(err, agent.ErrUnvetoed) || errors.Is(err, errNoVerdict):
		r.Result.Status = Rejected
	case ctx.Err() != nil:
		r.Result.Status = Cancelled
	default:
		r.Result.Status = Failed
	}
	if err != nil {
		r.Result.Error = r.masker.Text(err.Error())
	}
	r.suggestCommands()
	r.Result.Report = r.store.path(r.Result.RunID, "report.md")
	if err := errors.Join(r.keep("report.md", r.Result.Markdown()), r.store.save(r.record)); err != nil {
		r.warn("the run could not be stored: " + err.Error())
	}
	r.log.Info("run_finished", "status", string(r.Result.Status), "verdict", string(r.Result.Verdict), "error", r.Result.Error, "usage", r.Result.Usage)
	r.emit(RunFinished, r.Result.Headline())
}

// keep stores a text of the run's, masked.
func (r *run) keep(name, text string) error {
	return r.store.write(r.Result.RunID+"/"+name, []byte(r.masker.Text(text)))
}
