package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagwright/internal/change/check"
	"dagwright/internal/strictyaml"
)

// What an answer for a model lists at most.
const (
	mostFindings  = 50
	mostUnchecked = 20
)

func checkTools() []Tool { return []Tool{Check(), Upgrade()} }

// CheckInput is the input of [Check].
type CheckInput struct {
	Path   string   `json:"path,omitempty" jsonschema:"A DAG file, a module that DAGs import, or a folder; by default the root folder"`
	Paths  []string `json:"paths,omitempty" jsonschema:"Several, in place of path"`
	Since  string   `json:"since,omitempty" jsonschema:"A git revision, such as HEAD: report only what it does not have. main... means where the branch left main"`
	Select []string `json:"select,omitempty" jsonschema:"Run only these rules"`
	Ignore []string `json:"ignore,omitempty" jsonschema:"Leave out these rules"`
	FailOn string   `json:"fail_on,omitempty" enum:"error,warning,note,never" jsonschema:"The lowest severity that makes passed false; by default warning"`
	Reading
	// Whole lifts the limits that keep an answer small enough for a model.
	Whole bool `json:"-"`
	// NoCache neither reads nor writes the cache.
	NoCache bool `json:"-"`
}

// CheckResult is the result of [Check].
type CheckResult struct {
	Passed bool `json:"passed"`
	*check.Report
	// Rules explain the findings, once for each rule.
	Rules []*check.Rule `json:"rules,omitempty"`
	Notes []string      `json:"notes,omitempty"`
	Edited
	// Base is the absolute folder that the paths are relative to.
	Base string `json:"-"`
}

// Found reports whether a finding is severe enough to fail the check.
func (r CheckResult) Found() bool { return !r.Passed }

// Check is dag_check.
func Check() Op[CheckInput, CheckResult] {
	return Op[CheckInput, CheckResult]{About{
		Name: "dag_check", Toolset: DAGs,
		Description: "Find faults in local Airflow DAG files without running them: cycles, duplicate ids, wrong task ids, joins that never run, " +
			"I/O while parsing, unrendered or broken Jinja, secrets and more, also through factories and imports. " +
			"Use it after editing DAGs, with since HEAD to see only what you introduced. unchecked lists what could not be judged.",
	}, (*Service).check}
}

func (s *Service) check(ctx context.Context, in CheckInput) (CheckResult, error) {
	request, err := in.request(ctx)
	if err != nil {
		return CheckResult{}, err
	}
	if !in.NoCache {
		request.Cache = s.cache
	}
	report, err := check.Run(ctx, request)
	if err != nil {
		return CheckResult{}, err
	}
	if in.Since != "" {
		earlier, err := in.checkEarlier(ctx, request)
		if err != nil {
			return CheckResult{}, err
		}
		report.Since(earlier)
	}
	return in.result(request, report), nil
}

func (in CheckInput) result(request check.Request, report *check.Report) CheckResult {
	out := CheckResult{Passed: !report.Fails(request.Config.FailOn), Report: report, Base: request.Base}
	if !in.Whole {
		out.shorten()
	}
	out.Rules = slices.DeleteFunc(slices.Clone(request.Config.Rules()), func(rule *check.Rule) bool {
		return !slices.ContainsFunc(out.Findings, func(f check.Finding) bool { return f.Rule == rule.Name })
	})
	return out
}

// request takes its settings from the first path.
func (in *CheckInput) request(ctx context.Context) (check.Request, error) {
	if in.Path != "" || len(in.Paths) == 0 {
		in.Paths = append([]string{in.Path}, in.Paths...)
	}
	request := check.Request{Now: time.Now()}
	for i, path := range in.Paths {
		from, err := in.open(ctx, path)
		if err != nil {
			return request, err
		}
		request.Paths = append(request.Paths, from.path)
		if i > 0 {
			if from.files.Within != request.Files.Within {
				return request, Errorf(InvalidInput, "%s is under another root than %s: check them in separate calls", path, in.Paths[0])
			}
			continue
		}
		request.Files, request.Reading = from.files, from.reading
		request.Config, err = check.Configure(from.settings, check.Choices{Select: in.Select, Ignore: in.Ignore, FailOn: in.FailOn})
		if _, inFile := errors.AsType[*strictyaml.Error](err); inFile {
			return request, err
		} else if err != nil {
			return request, Errorf(InvalidInput, "%v", err)
		}
	}
	request.Base = request.Paths[0]
	if len(request.Paths) > 1 {
		here, err := locate(ctx, "")
		request.Base = cmp.Or(request.Files.Within, here.Path)
		return request, err
	}
	if info, err := os.Stat(request.Base); err == nil && !info.IsDir() {
		request.Base = filepath.Dir(request.Base)
	}
	return request, nil
}

// checkEarlier runs today's rules on the same paths in a revision.
func (in CheckInput) checkEarlier(ctx context.Context, request check.Request) (*check.Report, error) {
	if _, after, _ := strings.Cut(in.Since, ".."); strings.Trim(after, ". ") != "" {
		return nil, Errorf(InvalidInput, "Invalid since: give one revision, or main... for where the branch left main").With("field", "since")
	}
	at := place{Path: request.Paths[0], Root: request.Files.Within}
	revision, _, err := openRange(ctx, at, in.Paths[0], in.Since)
	if err != nil {
		return nil, err
	}
	defer revision.Close()
	earlier, err := in.sources(ctx, at, revision)
	if err != nil {
		return nil, err
	}
	request.Files, request.Reading = earlier.files, earlier.reading
	return check.Run(ctx, request)
}

// shorten keeps the most severe findings.
func (r *CheckResult) shorten() {
	left := 0
	if len(r.Findings) > mostFindings {
		slices.SortStableFunc(r.Findings, func(a, b check.Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	}
	r.Findings, r.Unchecked = keepFirst(r.Findings, mostFindings, &left), keepFirst(r.Unchecked, mostUnchecked, &left)
	if left > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("The lists are cut short by %d entries, the mildest; the summary counts them all. Narrow with path, select or since", left))
	}
}

// ExplainInput names a rule, or none for all.
type ExplainInput struct {
	Rule string `json:"rule,omitempty"`
}

// Explanation describes rules.
type Explanation struct {
	Rules   []*check.Rule       `json:"rules"`
	Example []check.ExampleFile `json:"example,omitempty"`
}

// Explain describes a rule. It is no tool, since dag_check explains its own findings.
func Explain() Op[ExplainInput, Explanation] {
	return Op[ExplainInput, Explanation]{About{Name: "explain", Toolset: DAGs}, func(_ *Service, _ context.Context, in ExplainInput) (Explanation, error) {
		if in.Rule == "" {
			return Explanation{Rules: check.Rules()}, nil
		}
		rule, err := check.Named(in.Rule)
		if err != nil {
			return Explanation{}, Errorf(NotFound, "%v", err)
		}
		return Explanation{Rules: []*check.Rule{rule}, Example: rule.Example()}, nil
	}}
}
