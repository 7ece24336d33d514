package reader

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
	"dagwright/internal/repo"
)

// A Reading is what happened while one DAG file was read, in it and in all that it imports and calls.
type Reading struct {
	File    string
	Imports []Import
	Calls   []Call
	Faults  []Fault
	// Importer is for the imports that tasks make: sys.path as the file left it, then the folders that were on it for a while.
	Importer repo.Importer
	// Files are the data files that it read.
	Files []string
	// Choices are the conditions that an assumption settled, and the code that therefore did not run.
	Choices []dag.Place
	// Classes gives the user's classes among each class and its bases, by the Text of a value that is one or an instance of one.
	Classes map[string][]ClassDef
	// Finished is false if an error or a budget stopped the reading early.
	Finished bool
}

// A Site is where something happened. Each is recorded once for a reading, however often it ran.
type Site struct {
	Place dag.Place
	// Route is the calls and imports that lead there from the DAG file. It is
	// empty at that file's top level, and must not be changed.
	Route []dag.Place
	// Uncertain is set under a condition that is not known.
	Uncertain bool
}

// An Import is a module that an import statement named, or whose file it loaded.
type Import struct {
	Site
	Module string
	// File is the module's file, if it is in the repository.
	File string
}

// A Call is a call into a library that is not modelled, or to Airflow's
// Variable. Calls in tasks' callables do not run while parsing, and are not listed.
type Call struct {
	Site
	// Name is dotted, with aliases resolved and "()" after each call in it:
	// "requests.get()", "airflow.models.Variable.get()",
	// "airflow.providers.amazon.aws.hooks.s3.S3Hook().list_keys()". A method that a
	// user's class inherits from a library's is named after the library's class.
	Name string
}

// A FaultKind is a reason for which Airflow would not load a file.
type FaultKind string

// The kinds of fault. Reading goes on after all but the first two.
const (
	FaultSyntax          FaultKind = "syntax"
	FaultException       FaultKind = "exception" // uncaught; Name is its class. The model of Python may be what is wrong.
	FaultCycle           FaultKind = "cycle"     // at the edge that closes it
	FaultDuplicateTask   FaultKind = "duplicate-task-id"
	FaultUnknownArgument FaultKind = "unknown-argument" // for every catalogued version; at the operator's call
	FaultMissingArgument FaultKind = "missing-argument"
	FaultBadID           FaultKind = "bad-id"
	FaultError           FaultKind = "error" // any other refusal of Airflow's
)

// A Fault is an error that Airflow would raise.
type Fault struct {
	Site
	Kind FaultKind
	// Name is the id, argument or class that it is about.
	Name    string
	Message string
	// Class is the operator's class in the catalog, for a fault in its arguments.
	Class *catalog.Class
	// Assumed is what it rests on, such as that a Variable is not set; or "".
	Assumed string
}

// An Operator describes a task's class, as the user may have extended it.
type Operator struct {
	// Class is the nearest catalogued base. It is nil if another library's class comes first.
	Class *catalog.Class
	// Own are the user's classes in the order of look-up. It is empty for a library's class.
	Own []ClassDef
	// TemplateExt are the endings that make a templated string a file's name.
	TemplateExt []string
	// Attributes are those that the user's constructors set.
	Attributes []dag.Field

	templating func(string) templating
	received   []argument
}

// Templated reports whether Airflow renders the argument or attribute of this
// name. It is not sure for a class that the catalog lacks, where versions
// differ, and for an argument that the user's constructor kept from Airflow's.
func (o *Operator) Templated(name string) (rendered, sure bool) {
	switch o.templating(name) {
	case templated, convertedFirst:
		return true, true
	case maybeTemplated:
		return true, false
	}
	return false, o.Received(name)
}

// Received reports whether an argument reached Airflow's own constructor.
func (o *Operator) Received(name string) bool {
	return slices.ContainsFunc(o.received, func(a argument) bool { return a.Name == name })
}

// A ClassDef is the definition of a user's class.
type ClassDef struct {
	File string
	Node *syntax.ClassDef
}

// A Function is a user's function or lambda, with the scope that it was left in.
type Function struct {
	// File holds its definition, and DAGFile is the file whose reading made it.
	File, DAGFile string
	// Node is a *syntax.FunctionDef or a *syntax.Lambda.
	Node syntax.Node

	fn     *eval.Function
	self   eval.Value
	values *exporter
}

// Lookup returns what a free name in the body means once the file has been
// read, which is when tasks run. Dots lead into modules and the user's classes.
// What comes from a library is unknown, with its dotted name in Doubt.Name.
func (f *Function) Lookup(dotted string) (dag.Value, bool) { return f.values.lookup(f.fn, dotted) }

// IsTask reports whether a free name in the body is a function under @task, which [Function.Lookup] sees through.
func (f *Function) IsTask(dotted string) bool {
	parts := strings.Split(dotted, ".")
	v := f.fn.Lookup(parts[0])
	for _, name := range parts[1:] {
		module, ok := eval.Plain(v).(*eval.Module)
		if !ok {
			return false
		}
		v = module.Globals.Lookup(name)
	}
	_, isTask := eval.Payload[*taskFunction](v)
	return isTask
}

// Default returns the default of a parameter.
func (f *Function) Default(param string) (dag.Value, bool) {
	return f.values.optional(f.fn.Default(param))
}

// Receiver returns the object that a method is bound to.
func (f *Function) Receiver() (dag.Value, bool) { return f.values.optional(f.self) }

// Member returns an attribute or method of the object that a method is bound to.
func (f *Function) Member(name string) (dag.Value, bool) { return f.values.member(f.self, name) }

// Operator returns the class of one of the result's tasks, or nil under ShapeOnly.
func (r *Result) Operator(t *dag.Task) *Operator { return r.operators[t] }

// Function returns the function behind the Code of one of the result's values, or nil.
func (r *Result) Function(code *dag.Code) *Function {
	if f, ok := r.functions.Load(code); ok {
		return f.(*Function)
	}
	return nil
}

// Module returns the tree of a file that was evaluated, by its path in the result, or nil.
func (r *Result) Module(file string) *syntax.Module { return r.modules[file] }

// Modules yields every file that was evaluated, in no order.
func (r *Result) Modules() iter.Seq2[string, *syntax.Module] { return maps.All(r.modules) }

// LocalModules returns the sorted names of the repository's modules that a DAG
// file imports, directly or not, while it is parsed or when its tasks run.
func (r *Result) LocalModules(reading *Reading) []string {
	files := []string{r.Repo.Name(reading.File)}
	for _, imported := range reading.Imports {
		if imported.File != "" {
			files = append(files, r.Repo.Name(imported.File))
		}
	}
	return slices.Sorted(slices.Values(r.Repo.WithImports(files, reading.Importer)[1:]))
}

type siteKey struct {
	place eval.Place
	what  string
}

// first returns the current site, unless this has been recorded there already.
func (s *session) first(what string) (Site, bool) {
	key := siteKey{s.in.Here(), what}
	if s.opts.ShapeOnly || s.in.Speculative() || s.recorded[key] {
		return Site{}, false
	}
	s.recorded[key] = true
	site := s.site(s.route())
	site.Uncertain = s.in.Uncertain() != nil
	return site, true
}

// site shares the Route of the site before it, where they are the same: most imports and tasks come in runs.
func (s *session) site(route []eval.Frame) Site {
	if len(route) == 0 {
		return Site{}
	}
	last, leading := &s.lastRoute, route[:len(route)-1]
	if !slices.Equal(last.frames, leading) {
		places := slices.Grow([]dag.Place(nil), len(leading))
		for i, frame := range leading {
			if i < len(last.frames) && last.frames[i] == frame {
				places = append(places, last.places[i])
			} else {
				places = append(places, s.place(frame.Place))
			}
		}
		last.frames, last.places = append(last.frames[:0], leading...), slices.Clip(places)
	}
	return Site{Place: s.place(route[len(route)-1].Place), Route: last.places}
}

// route returns the calls and imports in progress. It holds until it is next asked for.
func (s *session) route() []eval.Frame {
	s.routeBuffer = s.in.RouteIn(s.routeBuffer)
	return s.routeBuffer
}

func (s *session) noteCall(name string) {
	if s.in.InLibrary() != "" {
		return
	}
	if site, ok := s.first(name); ok {
		s.record.Calls = append(s.record.Calls, Call{site, name})
	}
}

func (s *session) noteImport(name string, module eval.Value) {
	m, isModule := module.(*eval.Module)
	isOwn := isModule && m.Tree != nil && !m.IsLibrary()
	if !isOwn && (s.in.InLibrary() != "" || isModel(name)) {
		return
	}
	site, ok := s.first(name)
	if !ok {
		return
	}
	imported := Import{Site: site, Module: name}
	if isOwn {
		imported.File = s.place(eval.Place{File: m.Tree.File}).File
		if searched := s.in.SearchPath(); !slices.Equal(searched, s.in.Path) {
			s.record.Importer.Path = withNew(s.record.Importer.Path, searched)
		}
	}
	s.record.Imports = append(s.record.Imports, imported)
}

func (s *session) fault(f Fault) {
	var ok bool
	if f.Site, ok = s.first(string(f.Kind)); ok {
		s.record.Faults = append(s.record.Faults, f)
	}
}

func (s *session) faultAt(t *task, f Fault) {
	if key := (siteKey{t.place, f.Message}); !s.recorded[key] {
		s.recorded[key] = true
		f.Site, f.Class, f.Assumed = s.site(t.route), operatorOf(t.class).Class, reasonOf(s.in.Assumed())
		s.record.Faults = append(s.record.Faults, f)
	}
}
