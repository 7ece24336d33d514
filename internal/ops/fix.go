package ops

import (
	"context"
	"strings"

	"dagwright/internal/change/check"
	"dagwright/internal/source"
)

// Fixing says which fixes to make.
type Fixing struct {
	Unsafe, DryRun bool
}

// FixInput is the input of [Fix].
type FixInput struct {
	CheckInput
	Fixing
}

// Edited names the files that were changed in place, or under DryRun would be.
type Edited struct {
	Changed []string `json:"changed,omitzero"`
	DryRun  bool     `json:"dry_run,omitempty"`
	// Diff is given under DryRun. Its secrets are masked.
	Diff string `json:"diff,omitempty"`
}

// Fix is check with its fixes made. It is no tool, so that dag_check only reads; that tool's findings carry their edits.
func Fix() Op[FixInput, CheckResult] {
	return Op[FixInput, CheckResult]{About{Name: "fix", Toolset: DAGs, Effect: WritesFiles}, (*Service).fix}
}

func (*Service) fix(ctx context.Context, in FixInput) (CheckResult, error) {
	if in.Since != "" {
		return CheckResult{}, Errorf(InvalidInput, "--fix does not go with --since: name the files to fix")
	}
	request, err := in.request(ctx)
	if err != nil {
		return CheckResult{}, err
	}
	repaired, err := check.Repair(ctx, request, in.Unsafe)
	if err != nil {
		return CheckResult{}, err
	}
	out := in.result(request, repaired.Report)
	out.Passed = out.Passed && (!in.DryRun || len(repaired.Changes) == 0)
	out.Edited, err = edit(ctx, repaired.Changes, in.DryRun)
	return out, err
}

// edit writes all the changes or none.
func edit(ctx context.Context, changes []check.Change, dryRun bool) (Edited, error) {
	out := Edited{Changed: []string{}, DryRun: dryRun}
	var diff strings.Builder
	for _, change := range changes {
		if out.Changed = append(out.Changed, change.File); dryRun {
			diff.WriteString(change.Diff())
		}
	}
	if out.Diff = diff.String(); dryRun {
		return out, nil
	}
	err := source.ReplaceAll(ctx, replacements(changes))
	if err != nil && ctx.Err() == nil {
		err = Errorf(InvalidInput, "%v", err)
	}
	return out, err
}

func replacements(changes []check.Change) (files []source.Replacement) {
	for _, change := range changes {
		files = append(files, change.Replacement)
	}
	return files
}
