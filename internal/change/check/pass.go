package check

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/redact"
	"dagwright/internal/taskcode"
)

// A pass runs the rules over what was read, and holds what they share.
type pass struct {
	*reader.Result
	scope  scope
	config Config
	now    time.Time
	masker func() *redact.Masker

	rule    *Rule
	found   []*found
	seen    map[foundKey]*found
	cleared map[string]bool
	gaps    []gap

	covered      map[string]bool
	idPatterns   map[*dag.DAG][]string
	code         *taskcode.Index
	modules      func() []codeFile
	pulls        func() []pull
	codeFiles    func() []codeFile
	pushesUnseen func() bool

	upgrading Upgrading
	crossing  *crossing
}

type found struct {
	rule    *Rule
	at      site
	message string
	fixes   []fix
	// mayBeHabit makes it a note if its file has many such.
	mayBeHabit bool
	dags       map[string]bool // the ids of those that it holds up, under a rule of the upgrade
}

type foundKey struct {
	rule, file   string
	line, column int
	suspicion    string
}

// A site is a place, and how a DAG file comes to it.
type site struct {
	dag.Place
	dagFile string
	route   []dag.Place
	// limit and assumption qualify a finding here.
	limit      Severity
	assumption string
	// suspicion is set if another DAG may show that all is well here: see [pass.clear].
	suspicion string
	// shown is set if the site comes from a sheet.
	shown *spot
}

func (at site) key(rule *Rule) foundKey {
	return foundKey{rule.Name, at.File, at.Line, at.Column, at.suspicion}
}

func newPass(result *reader.Result, s scope, request Request) *pass {
	p := &pass{
		Result: result, scope: s, config: request.Config, now: request.Now,
		seen: map[foundKey]*found{}, cleared: map[string]bool{}, covered: map[string]bool{}, idPatterns: map[*dag.DAG][]string{}, code: taskcode.New(result),
	}
	p.upgrading, p.masker = request.Upgrading, sync.OnceValue(p.newMasker)
	p.pulls, p.modules = sync.OnceValue(p.findPulls), sync.OnceValue(p.findModules)
	p.codeFiles, p.pushesUnseen = sync.OnceValue(p.findCodeFiles), sync.OnceValue(p.findUnseenPushes)
	return p
}

func (p *pass) run() {
	for _, p.rule = range p.config.rules {
		if p.rule.find != nil {
			p.rule.find(p)
		}
	}
	p.found = slices.DeleteFunc(p.found, func(f *found) bool { return p.cleared[f.at.suspicion] })
}

// covers reports whether a file of the result was asked about.
func (p *pass) covers(file string) bool {
	covered, known := p.covered[file]
	if !known {
		covered = p.scope.covers(filepath.Join(p.Base, file))
		p.covered[file] = covered
	}
	return covered
}

// report adds a finding of the current rule, unless its place has one that is as severe. A fix can be attached to the result in either case.
func (p *pass) report(at site, format string, args ...any) *found {
	key, f := at.key(p.rule), &found{rule: p.rule, at: at}
	old := p.seen[key]
	if old != nil && old.severity().Rank() >= f.severity().Rank() || at.File == "" || !p.covers(at.File) && !p.covers(at.dagFile) {
		return f
	}
	if strings.Contains(format, "%.") { // a secret that has been cut short can no longer be found
		for i, arg := range args {
			switch arg.(type) {
			case string, dag.Value:
				args[i] = p.masker().Text(fmt.Sprint(arg))
			}
		}
	}
	if f.message = fmt.Sprintf(format, args...); at.assumption != "" {
		f.message += " (assuming that " + at.assumption + ")"
	}
	if old != nil {
		*old = *f
		return old
	}
	p.seen[key], p.found = f, append(p.found, f)
	return f
}

// suspicionOf names a doubt in a few bytes, and hides its subject, which may be secret.
func suspicionOf(kind string, at dag.Place, subject string) string {
	sum := sha256.Sum256(fmt.Append(nil, kind, " ", at.File, at.Line, at.Column, subject))
	return string(sum[:12])
}

// suspicion is for a site whose finding is dropped if any DAG, in any file, clears the same subject at the same place.
func (p *pass) suspicion(at dag.Place, subject string) string {
	return suspicionOf(p.rule.Name, at, subject)
}

// clear says that shared code is right for this DAG, so that another's doubts of it mean little.
func (p *pass) clear(at dag.Place, subject string) { p.cleared[p.suspicion(at, subject)] = true }

// skip notes something that the current rule could not judge.
func (p *pass) skip(at site, format string, args ...any) {
	p.gaps = append(p.gaps, gap{Unchecked{at.File, at.Line, p.rule.Name + ": " + fmt.Sprintf(format, args...)}, at.dagFile})
}

// leave notes something that no rule could judge.
func (p *pass) leave(file string, line int, reason string) {
	p.gaps = append(p.gaps, gap{Unchecked{file, line, reason}, file})
}

type task = taskcode.Task

func (p *pass) tasks() iter.Seq[task] {
	return func(yield func(task) bool) {
		for _, d := range p.DAGs {
			for _, t := range d.Tasks {
				if !yield(p.code.Task(d, t)) {
					return
				}
			}
		}
	}
}

// within is a place that a DAG depends on, such as a helper's line.
func within(d *dag.DAG, place dag.Place) site {
	at := site{Place: place, dagFile: d.File}
	if place.File != d.File {
		at.route = []dag.Place{{File: d.File, Line: d.Line}}
	}
	return at
}

// reachedFrom is a place that a task depends on, reached through the task's own.
func reachedFrom(t task, place dag.Place) site {
	at := site{Place: place, dagFile: t.DAG.File}
	if place.File != t.DAG.File {
		at.route = append(slices.Clone(t.Route), t.Place)
	}
	return at
}

// siteOf is where a task is written: its operator's call, or its @task line.
func (p *pass) siteOf(t task) site {
	if b := t.Callable(); t.Decorator != "" && b != nil {
		if def, ok := b.Node.(*syntax.FunctionDef); ok {
			for _, decorator := range def.Decorators {
				if strings.Contains(b.Tree.File.Slice(decorator.Range()), "task") {
					return reachedFrom(t, b.Place(decorator))
				}
			}
		}
	}
	return callOf(t)
}

// callOf is the call that makes a task, and gives it its arguments.
func callOf(t task) site { return site{Place: t.Place, dagFile: t.DAG.File, route: t.Route} }

// siteIn is a place in a task's code, or the task's own if there is none.
func (p *pass) siteIn(t task, place dag.Place) site {
	if place.File == "" {
		return p.siteOf(t)
	}
	return reachedFrom(t, place)
}

// lacks reports whether a task certainly has no value for an argument.
func (p *pass) lacks(t task, name string) bool {
	if a := t.Arguments.Get(name); a != nil {
		return a.Value.Kind == dag.KindNone && a.Value.Doubt == nil
	}
	if defaults := t.DAG.Arguments.Get("default_args"); defaults != nil && defaults.Value.Doubt != nil || t.Arguments.Get("**") != nil {
		return false
	}
	// Unknown keywords may have been unpacked into the call, which the reader answers with an incomplete DAG.
	if module := p.Module(t.Place.File); !t.DAG.Complete && (module == nil || strings.Contains(module.File.Text[t.Place.Start:t.Place.End], "**")) {
		return false
	}
	operator := p.Operator(t.Task)
	return operator.Class != nil && !slices.ContainsFunc(operator.Attributes, func(f dag.Field) bool {
		return f.Name == name && f.Value.Kind != dag.KindNone
	})
}

// during is where something happened while a DAG file was read.
func during(reading *reader.Reading, at reader.Site) site {
	return site{Place: at.Place, dagFile: reading.File, route: at.Route}
}

// faults yields the errors of some kinds that Airflow would raise. One that comes of an unset setting's
// value, such as an empty id or a missing file, says nothing of the code.
func (p *pass) faults(kinds ...reader.FaultKind) iter.Seq2[site, reader.Fault] {
	return func(yield func(site, reader.Fault) bool) {
		for _, reading := range p.Readings {
			for _, f := range reading.Faults {
				forWantOfValue := f.Assumed != "" && slices.Contains([]reader.FaultKind{reader.FaultException, reader.FaultBadID, reader.FaultError}, f.Kind)
				if slices.Contains(kinds, f.Kind) && !forWantOfValue && !f.Uncertain && !yield(p.siteOfFault(reading, f), f) {
					return
				}
			}
		}
	}
}

func (p *pass) siteOfFault(reading *reader.Reading, f reader.Fault) site {
	at := during(reading, f.Site).assuming(f.Assumed)
	if f.Kind != reader.FaultSyntax && p.Given.Airflow == 0 && reader.PinsAirflow1(p.Repo) {
		return at.assuming("Airflow is 2 or later, though the repository pins 1")
	}
	return at
}

// reportFaults is the rule for faults whose message the reader has written.
func reportFaults(kinds ...reader.FaultKind) func(*pass) {
	return func(p *pass) {
		for at, f := range p.faults(kinds...) {
			p.report(at, "%s", f.Message)
		}
	}
}

func placeIn(file string, module *syntax.Module, span syntax.Span) dag.Place {
	at := module.File.Position(span.Start)
	return dag.Place{File: file, Line: at.Line, Column: at.Column, Start: span.Start, End: span.End}
}
