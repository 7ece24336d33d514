package reader

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
	"dagwright/internal/source"
)

// A session is the reading of one DAG file.
type session struct {
	*job
	plan
	doubts doubts // about which DAGs the file makes
	in     *eval.Interp
	file   string // as results name it
	source *source.File

	graphs     []*graph
	tasks      []*task
	phantom    *graph
	graphStack []*graph
	groupStack []*group
	scope      setupScope
	hasOutputs bool
	evidence   catalog.Version // a major version that the code needs

	// guessed are the modules that were imported from a guessed folder, or that have a known library's name.
	guessed []string
	// evaluated are the installed packages whose source has been evaluated.
	evaluated []string
	// loadingModel is set while a model makes its own imports, which need not be installed.
	loadingModel bool
	stopped      *eval.Error
	module       *eval.Module // of the file, if it is kept

	everywhere doubts // about every DAG of the file
	suspects   []suspect
	loans      []loan
	singletons map[string]eval.Value
	// constructors are those that operator classes define, before applyDefaults wraps them.
	constructors map[*eval.Class]*eval.Function

	record   *Reading
	recorded map[siteKey]bool
	files    map[*source.File]string

	searchPath  searchPath
	routeBuffer []eval.Frame
	lastRoute   struct {
		frames []eval.Frame
		places []dag.Place
	}
}

// An outcome is a session's part of the result.
type outcome struct {
	record      *Reading
	dags        []*dag.DAG
	unknowns    []dag.Unknown
	assumptions []dag.Assumption
	links       []dag.Link
	assetUses   []dag.AssetUse
	evidence    catalog.Version
	operators   map[*dag.Task]*Operator
	modules     map[string]*syntax.Module
	live        map[*dag.DAG]*Live
}

// readFile returns nil for a file that Airflow's safe mode passes over.
func (j *job) readFile(ctx context.Context, name string) (o *outcome) {
	file := j.repo.Display(name)
	failed := func(u dag.Unknown, faults ...Fault) *outcome {
		return &outcome{record: &Reading{File: file, Importer: j.repo.Importer(name), Faults: faults}, unknowns: []dag.Unknown{u}}
	}
	defer func() {
		// A fault of ours in one file must not hide the others.
		if r := recover(); r != nil {
			o = failed(unreadable(file, fmt.Errorf("internal error: %v", r)))
		}
	}()
	data, giveBack, err := j.repo.Borrow(name)
	defer giveBack()
	switch {
	case path.Ext(name) == ".zip" && (err != nil || !packsPython(data)):
		return nil
	case path.Ext(name) == ".zip":
		return failed(unreadable(file, errors.New("DAGs in a zip file are not read; unpack it")))
	case err != nil:
		return failed(unreadable(file, err))
	case j.repo.Only == "" && !mightHoldDAG(data, j.pinned):
		return nil
	}
	tree, err := j.parse(name, data)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		place := dag.Place{File: file, Line: invalid.Line, Column: invalid.Column}
		return failed(dag.Unknown{File: file, Line: invalid.Line, Reason: "SyntaxError: " + invalid.Message, Broken: true},
			Fault{Site: Site{Place: place}, Kind: FaultSyntax, Message: invalid.Message})
	} else if err != nil {
		return failed(unreadable(file, err))
	}

	s, module := j.evaluate(ctx, name, tree)
	o = s.export(module)
	if s.module = module; !j.opts.Keep {
		s.in, s.module = nil, nil // the result keeps the session, for look-ups in its functions, and need not keep this
	}
	return o
}

// parse keeps the tree for later look-ups, unless there will be none.
func (j *job) parse(name string, data []byte) (*syntax.Module, error) {
	if j.opts.ShapeOnly {
		return syntax.ParseBytes(j.repo.Abs(name), data)
	}
	return j.repo.ParseRead(name, data)
}

// A plan is what earlier attempts at a file have shown to be wrong to assume.
type plan struct {
	// installed are the modules for which a file of the repository proved to be no stand-in.
	installed []string
	// opaque are the installed packages whose source could not be followed.
	opaque []string
	// required are the errors that the file raised because we took a setting to be unset.
	required []*eval.Error
}

// evaluate runs a file. If an assumption of ours made it raise, it runs it again without that one.
func (j *job) evaluate(ctx context.Context, name string, tree *syntax.Module) (*session, *eval.Module) {
	const maxRequired = 16
	var p plan
	for {
		s := j.newSession(ctx, name, tree, p)
		module := s.run(tree)
		switch err := s.stopped; {
		case err == nil:
		case len(s.failedLibraries(err)) > 0 && ctx.Err() == nil:
			p.opaque = append(p.opaque, s.failedLibraries(err)...)
			continue
		case err.Exception == nil:
		case err.Assumed != nil && !err.Assumed.Location && len(p.required) < maxRequired && !p.requires(err.Assumed.Reason):
			p.required = append(p.required, err)
			continue
		case len(s.guessed) > 0 && slices.Contains([]string{"ImportError", "ModuleNotFoundError", "AttributeError"}, err.Exception.Class.Name):
			p.installed = append(p.installed, blamed(s.guessed, err.Message)...)
			continue
		}
		return s, module
	}
}

// blamed returns the modules that an error's message names, or all of them if it names none.
func blamed(modules []string, message string) []string {
	named := slices.DeleteFunc(slices.Clone(modules), func(module string) bool {
		return !strings.Contains(message, "'"+module+"'") && !strings.Contains(message, "'"+module+".")
	})
	if len(named) == 0 {
		return modules
	}
	return named
}

func (p plan) requires(reason string) bool {
	return slices.ContainsFunc(p.required, func(err *eval.Error) bool { return err.Assumed.Reason == reason })
}

func (j *job) newSession(ctx context.Context, name string, tree *syntax.Module, p plan) *session {
	file := j.repo.Display(name)
	s := &session{
		job: j, plan: p, file: file, source: tree.File, record: &Reading{File: file},
		singletons: map[string]eval.Value{}, recorded: map[siteKey]bool{}, files: map[*source.File]string{},
		constructors: map[*eval.Class]*eval.Function{},
	}
	for _, err := range p.required {
		reason := fmt.Sprintf("the file raises %s if %s, so that is taken to be set", err.Exception.Class.Name, err.Assumed.Reason)
		s.everywhere.assume(dag.Assumption{Reason: reason, Place: s.place(err.Assumed.Place), Decides: true})
	}
	s.in = eval.New(ctx, s.evalConfig(name))
	return s
}

func (s *session) run(tree *syntax.Module) *eval.Module {
	defer s.in.Close()
	// Airflow gives a DAG file a name that is never __main__, and no package.
	stem := strings.ReplaceAll(strings.TrimSuffix(path.Base(s.file), ".py"), ".", "_")
	module, stopped := s.in.Run(modulePrefix+stem, tree)
	if s.record.Finished = stopped == nil; stopped != nil {
		s.stopped = stopped
		s.stop(stopped)
	}
	return module
}

const modulePrefix = "unusual_prefix_"

func packsPython(data []byte) bool {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	return err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool {
		return path.Ext(f.Name) == ".py" && !strings.Contains(f.Name, "/")
	})
}

// stop records why evaluation ended early.
func (s *session) stop(err *eval.Error) {
	line, place := 1, eval.Place{}
	if n := len(err.Route); n > 0 {
		line, place = err.Route[0].Place.Line(), err.Route[n-1].Place
	}
	reason := err.Message
	if err.Assumed != nil {
		reason += ", if " + err.Assumed.Reason
	}
	u := s.unknownOn(line, place, reason)
	raises := err.Exception != nil && !isSlip(err)
	u.Broken = raises && err.Assumed == nil
	s.doubts.unknowns = append(s.doubts.unknowns, u)
	s.everywhere.unknowns = append(s.everywhere.unknowns, u)
	if raises {
		s.record.Faults = append(s.record.Faults, s.uncaught(err))
	}
}

// uncaught describes an exception. A fault of syntax is put in its own file, and not at each import of that file.
func (s *session) uncaught(err *eval.Error) Fault {
	f := Fault{Site: s.site(err.Route), Kind: FaultException, Name: err.Exception.Class.Name, Message: err.Message, Assumed: reasonOf(err.Assumed)}
	if file, ok := text(err.Exception.Attrs.Lookup("filename")); ok && f.Name == "SyntaxError" {
		_, cause := s.repo.Parse(file)
		if invalid, ok := errors.AsType[*syntax.Error](cause); ok {
			f.Kind, f.Message, f.Route = FaultSyntax, invalid.Message, append(f.Route, f.Place)
			f.Place = dag.Place{File: s.repo.Display(file), Line: invalid.Line, Column: invalid.Column}
		}
	}
	return f
}

// line returns the line of the DAG file that is being evaluated.
func (s *session) line() int {
	if route := s.route(); len(route) > 0 {
		return route[0].Place.Line()
	}
	return 1
}

func (s *session) place(p eval.Place) dag.Place {
	if p.File == nil {
		return dag.Place{}
	}
	name, ok := s.files[p.File]
	if !ok {
		// Code made by exec has a name that is no path.
		if name = p.File.Path; path.IsAbs(name) {
			name = s.repo.Display(name)
		}
		s.files[p.File] = name
	}
	at := p.File.Position(p.Start)
	return dag.Place{File: name, Line: at.Line, Column: at.Column, Start: p.Start, End: p.End}
}

// nearestDoubts are those of the DAG whose block we are in, or else the file's.
func (s *session) nearestDoubts() *doubts {
	if n := len(s.groupStack); n > 0 {
		return s.groupStack[n-1].uncertainty()
	}
	if g := s.currentGraph(); g != nil {
		return &g.doubts
	}
	return &s.doubts
}
