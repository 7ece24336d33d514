// Package check finds faults in DAG files, judging the graphs and values that the reader
// evaluated rather than the text.
//
// An error is sure, and a warning is probable. A rule draws no conclusion from an unknown value, and
// one that it draws from an assumed value is a warning that names the assumption. What is left
// out is reported as unchecked, so that no findings never hides an unread file.
//
// Each DAG file is checked by itself, in a pass, of which only a sheet is kept: its findings, and outlines of its
// DAGs for the few rules that compare files. The cache holds sheets, with all that their passes asked of the files.
//
// A finding may carry a fix. [Repair] makes the fixes in memory, and keeps them only if the files still build the same graphs.
//
// A rule is one file here, one folder under dags/ with its example, and one row in [Rules].
//
// Task code is read, not evaluated. unknown-argument goes by every catalogued version of an operator, and a provider's keyword
// that is near no known one is unchecked, as it may be newer. missing-template is quiet for a DAG with a template_searchpath,
// and the template rules for one with jinja_environment_kwargs.
package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

// A Finding is one fault at one place, however many DAGs reach it.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Column   int      `json:"column"`
	// EndLine and EndColumn are just past the faulty code.
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
	Message   string `json:"message"`
	Source    string `json:"source,omitempty"` // the line, with secrets masked
	// Route is the calls and imports that lead here from a DAG file.
	Route []dag.Place `json:"route,omitempty"`
	Fixes []Fix       `json:"fixes,omitempty"`

	// DAGs are those that a finding of the upgrade holds up.
	DAGs []string `json:"-"`
	// Before and Marked are the parts of Source that stand before the fault, and that are it.
	Before, Marked string `json:"-"`
}

// Unchecked is something that the rules could not look at.
type Unchecked struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason"`
}

// Summary counts what was looked at and what was found.
type Summary struct {
	Files      int `json:"files"`
	DAGs       int `json:"dags"`
	Errors     int `json:"errors"`
	Warnings   int `json:"warnings"`
	Notes      int `json:"notes"`
	Suppressed int `json:"suppressed"`         // by comments, or by ignore_in
	Existing   int `json:"existing,omitempty"` // left out because an earlier version has them too
	Fixable    int `json:"fixable,omitempty"`  // by a safe fix
	Fixed      int `json:"fixed,omitempty"`    // and so not among the findings
	// UncheckedFiles were checked only in part, or not at all.
	UncheckedFiles int `json:"unchecked_files"`
}

// A Report is the result of a check.
type Report struct {
	Findings  []Finding   `json:"findings"`
	Unchecked []Unchecked `json:"unchecked,omitempty"`
	Summary   Summary     `json:"summary"`
}

// A Request says what to check.
type Request struct {
	// Paths are absolute files or folders. The DAG files around them are read too, for their ids.
	Paths []string
	// Base is the absolute folder that the report's paths are relative to.
	Base      string
	Files     repo.Options
	Reading   reader.Options
	Config    Config
	Now       time.Time
	Upgrading Upgrading
	// Cache serves [Run].
	Cache Cache
}

// Run checks the DAG files at some paths, and the modules that they import.
func Run(ctx context.Context, request Request) (*Report, error) {
	report := &Report{Findings: []Finding{}}
	for _, s := range scopesOf(request.Paths, request.Files.Within) {
		if err := request.checkScope(ctx, s, report); err != nil {
			return nil, err
		}
	}
	report.tidy()
	return report, ctx.Err()
}

func (request Request) checkScope(ctx context.Context, s scope, report *Report) error {
	request.Files.Traced = request.Cache != ""
	files, err := repo.Open(s.folder, request.Files)
	if errors.Is(err, fs.ErrNotExist) && request.Files.Revision != nil {
		return nil // it came later
	} else if err != nil {
		return err
	}
	defer files.Close()
	sheets, whole, err := request.sheets(ctx, files)
	if err != nil {
		return err
	}
	p := newPass(whole, s, request)
	p.merge(sheets, report, request.rebase(p))
	return nil
}

// rebase turns a pass's paths into the report's.
func (request Request) rebase(p *pass) func(string) string {
	return func(file string) string {
		rebased, err := filepath.Rel(request.Base, filepath.Join(p.Base, file))
		if err != nil {
			return file
		}
		return filepath.ToSlash(rebased)
	}
}

func (r *Report) tidy() {
	place := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Rule, b.Rule))
	}
	slices.SortStableFunc(r.Findings, place)
	r.Findings = slices.CompactFunc(r.Findings, func(a, b Finding) bool { return place(a, b) == 0 })
	slices.SortFunc(r.Unchecked, func(a, b Unchecked) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Reason, b.Reason))
	})
	r.Unchecked = slices.Compact(r.Unchecked)

	counts, files := map[Severity]int{}, map[string]bool{}
	r.Summary.Fixable = 0
	for _, f := range r.Findings {
		counts[f.Severity]++
		if len(f.Fixes) > 0 && f.Fixes[0].Safe {
			r.Summary.Fixable++
		}
	}
	for _, u := range r.Unchecked {
		files[u.File] = true
	}
	r.Summary.Errors, r.Summary.Warnings, r.Summary.Notes, r.Summary.UncheckedFiles = counts[Error], counts[Warning], counts[Note], len(files)
}

// Since drops the findings that an earlier version has too. Lines move, so findings are
// paired by what they say and show: first those alike in every way, then those whose
// file was renamed, then those whose line was reworded.
func (r *Report) Since(earlier *Report) {
	before, now := slices.Clone(earlier.Findings), len(r.Findings)
	for _, key := range []func(Finding) [4]string{
		func(f Finding) [4]string { return [4]string{f.Rule, f.File, f.Source, f.Message} },
		func(f Finding) [4]string { return [4]string{f.Rule, f.Source, f.Message} },
		func(f Finding) [4]string { return [4]string{f.Rule, f.File, f.Message} },
	} {
		spare, paired := map[[4]string]int{}, map[[4]string]int{}
		for _, f := range before {
			spare[key(f)]++
		}
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
			found := paired[key(f)] < spare[key(f)]
			if found {
				paired[key(f)]++
			}
			return found
		})
		before = slices.DeleteFunc(before, func(f Finding) bool {
			paired[key(f)]--
			return paired[key(f)] >= 0
		})
	}
	r.Summary.Existing = now - len(r.Findings)
	r.tidy()
}

// Fails reports whether any finding is at least as severe as limit.
func (r *Report) Fails(limit Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.Rank() >= limit.Rank() })
}
