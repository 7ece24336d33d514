// Package upgrade moves DAG files from Airflow 2 to 3, and keeps what they do.
//
// Each change is the fix of a rule of check. What those rules find and cannot fix is a manual step. So is code that
// could not be read, and any difference that is left between the old files as Airflow 2 reads them and the new as 3 does.
package upgrade

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/change/check"
	"dagwright/internal/dag"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

// A Step is work for a person. There is one for each cause, however many DAGs it holds up.
type Step struct {
	File   string `json:"file"`
	Line   int    `json:"line"` // in the file as the upgrade leaves it
	Reason string `json:"reason"`
	// Cause is a rule of check, or one of the constants.
	Cause string   `json:"cause"`
	DAGs  []string `json:"dags,omitempty"`
}

// The causes that are no rule.
const (
	Unread    = "unread"
	Different = "different"
	Libraries = "libraries"
	Settings  = "settings"
)

// A Cause sums up the steps of one kind.
type Cause struct {
	Cause string `json:"cause"`
	Steps int    `json:"steps"`
	DAGs  int    `json:"dags"`
	How   string `json:"how"`
}

// A Plan is an upgrade that has been made in memory.
type Plan struct {
	Changes []check.Change `json:"-"`
	// Fixed counts the changes by rule.
	Fixed  map[string]int `json:"fixed,omitempty"`
	Manual []Step         `json:"manual"`
	// Causes has the one that holds up most DAGs first.
	Causes      []Cause  `json:"causes,omitempty"`
	Ready       []string `json:"ready"`
	NeedsPerson []string `json:"needs_person"`
	// Providers are the packages that the files import now, and did not before.
	Providers []string `json:"providers,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// Rules names the rules of check that make up the upgrade.
func Rules() (names []string) {
	for _, rule := range check.Rules() {
		if rule.Upgrade {
			names = append(names, rule.Name)
		}
	}
	return names
}

// Make plans the upgrade of a request's one path. Its config must select [Rules]. If it reads the
// files as Airflow 2, every one is taken to be written for that, even if it imports from Airflow 3.
func Make(ctx context.Context, request check.Request) (*Plan, error) {
	plan := &Plan{Manual: []Step{}, Ready: []string{}, NeedsPerson: []string{}}
	request.Upgrading = check.Upgrading{Presumed: true, Certain: request.Reading.Airflow == catalog.Previous}
	files, err := repo.Open(request.Paths[0], request.Files)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	request.Reading.Env = plan.withFoundSettings(files, request.Reading.Env)
	request.Reading.Airflow = catalog.Previous
	before, err := reader.Read(ctx, files, request.Reading)
	if err != nil {
		return nil, err
	}
	request.Reading.Airflow = catalog.Newest
	repaired, err := check.Repair(ctx, request, false)
	if err != nil {
		return nil, err
	}
	plan.Changes, plan.Fixed = repaired.Changes, repaired.Fixed
	after := repaired.After
	if after == nil {
		if after, err = readChanged(ctx, request, files.Dir, repaired.Changes); err != nil {
			return nil, err
		}
	}
	defer after.Repo.Close()

	isOld := func(d *dag.DAG) bool { return repaired.Old[filepath.Join(after.Base, d.File)] }
	plan.addFindings(repaired.Report)
	plan.addUnread(after)
	plan.addPins(after)
	plan.addForcedLibraries(after)
	plan.prove(before, after, isOld, request.Now)
	plan.addNotes(before, after, isOld, request.Now)
	plan.sumUp(after)
	return plan, nil
}

func readChanged(ctx context.Context, request check.Request, root string, changes []check.Change) (*reader.Result, error) {
	request.Files.Unsaved = map[string][]byte{}
	for _, change := range changes {
		if name, err := filepath.Rel(root, change.Path); err == nil {
			request.Files.Unsaved[filepath.ToSlash(name)] = change.New
		}
	}
	files, err := repo.Open(request.Paths[0], request.Files)
	if err != nil {
		return nil, err
	}
	result, err := reader.Read(ctx, files, request.Reading)
	if err != nil {
		files.Close()
	}
	return result, err
}

// add joins a step to one that has the same place and reason. One place that was not read is one step, whatever depends on it.
func (p *Plan) add(step Step) {
	step.Line = max(1, step.Line)
	i := slices.IndexFunc(p.Manual, func(s Step) bool {
		return s.File == step.File && s.Line == step.Line && s.Cause == step.Cause && (s.Reason == step.Reason || s.Cause == Unread)
	})
	if i < 0 {
		p.Manual = append(p.Manual, step)
	} else {
		p.Manual[i].DAGs = slices.Compact(slices.Sorted(slices.Values(append(p.Manual[i].DAGs, step.DAGs...))))
	}
}

func (p *Plan) addFindings(report *check.Report) {
	for _, f := range report.Findings {
		if f.Rule != "moved-import" { // it still works
			p.add(Step{File: f.File, Line: f.Line, Reason: f.Message, Cause: f.Rule, DAGs: f.DAGs})
		}
	}
	for _, u := range report.Unchecked {
		if rule, reason, _ := strings.Cut(u.Reason, ": "); slices.Contains(Rules(), rule) {
			p.add(Step{File: u.File, Line: u.Line, Reason: reason, Cause: Unread})
		}
	}
}

// addUnread leaves out the doubts that hide no code from the rules.
func (p *Plan) addUnread(after *reader.Result) {
	// Airflow parses a helper too if it has the words, but what matters of it shows in the DAG files that import it.
	isHelper := map[string]bool{}
	for _, reading := range after.Readings {
		for _, name := range after.LocalModules(reading) {
			isHelper[after.Repo.Display(name)] = isHelper[after.Repo.Display(name)] || after.Repo.Display(name) != reading.File
		}
	}
	for _, d := range after.DAGs {
		isHelper[d.File] = false
	}
	for _, u := range after.Unknowns {
		wasFollowed := u.OnValue || u.OnEdge
		if !after.Repo.IsDeployed(u.File) || !u.Broken && (wasFollowed || isHelper[u.File]) {
			continue
		}
		step := Step{File: u.File, Line: u.Line, Reason: "not read in full, so some changes may be missing: " + u.Reason, Cause: Unread}
		if u.Broken {
			step.Reason = "the file does not load, so some changes may be missing: " + u.Reason
		}
		if u.Origin != nil {
			step.File, step.Line = u.Origin.File, u.Origin.Line
		}
		for _, d := range after.DAGs {
			if d.File == u.File && (u.DAG == "" || u.DAG == d.ID) {
				step.DAGs = append(step.DAGs, d.ID)
			}
		}
		p.add(step)
	}
}

// holdsUp reports whether a step of some cause is about a DAG.
func (p *Plan) holdsUp(id string, causes ...string) bool {
	return slices.ContainsFunc(p.Manual, func(s Step) bool {
		return slices.Contains(s.DAGs, id) && (causes == nil || slices.Contains(causes, s.Cause))
	})
}

func (p *Plan) sumUp(after *reader.Result) {
	slices.SortStableFunc(p.Manual, func(a, b Step) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	for _, d := range after.DAGs {
		if p.holdsUp(d.ID) {
			p.NeedsPerson = append(p.NeedsPerson, d.ID)
		} else if after.Repo.IsDeployed(d.File) {
			p.Ready = append(p.Ready, d.ID)
		}
	}
	steps, dags := map[string]int{}, map[string][]string{}
	for _, step := range p.Manual {
		steps[step.Cause]++
		dags[step.Cause] = append(dags[step.Cause], step.DAGs...)
	}
	for _, cause := range slices.Sorted(maps.Keys(steps)) {
		held := slices.Compact(slices.Sorted(slices.Values(dags[cause])))
		p.Causes = append(p.Causes, Cause{cause, steps[cause], len(held), how(cause)})
	}
	slices.SortStableFunc(p.Causes, func(a, b Cause) int { return cmp.Compare(b.DAGs, a.DAGs) })
}

func how(cause string) string {
	switch cause {
	case Unread:
		return "Give what the code needs with --var, --env or --python-path, or load the file on Airflow 3 and compare its schedule and dates."
	case Different:
		return "Compare the DAG with its old version, and restore what you rely on."
	case Libraries:
		return "Raise the pins, with Airflow's own, and test the code that uses those libraries."
	case Settings:
		return "Do as each step says. `airflow config lint` lists the other options that changed."
	}
	rule, _ := check.Named(cause) // it gave a finding
	return rule.Fix
}
