package eval

import (
	"context"
	"fmt"
	"path"
	"slices"

	"dagwright/internal/python/syntax"
	"dagwright/internal/source"
)

// The budgets of one interpreter. Exhausting one ends evaluation with an Error.
const (
	MaxSteps  = 5_000_000
	MaxMemory = 256 << 20 // bytes, counted as they are allocated
	MaxDepth  = 1000      // calls and imports in progress, as in CPython
	// MaxLength bounds one string in bytes, and one sequence in items. A longer
	// one is an Unknown, and evaluation goes on.
	MaxLength = 16 << 20

	maxNesting = 20_000 // of expressions and of data, across all calls
	objectSize = 96
	valueSize  = 16
)

// An Interp evaluates one file and what it imports.
type Interp struct {
	Config
	position
	journal

	// Opened lists the files that the code has read by their path.
	Opened []string

	ctx          context.Context
	steps, bytes int
	running      bool

	// What is unwinding the stack, so that deferred calls recover only their own.
	thrown *thrown
	gaveUp *Unknown

	modules      Dict
	sysPath      *List
	searched     searchPath
	converted    converted
	patches      map[*Class]*Dict // attributes that the user set on native classes
	subclasses   [][2]*Class      // base and subclass, for __subclasses__
	pendingClass *classStatement
	anyAbstract  bool
	generators   []func()
	locals       map[any]any
	base         frame
}

// position is the state that unwinding must restore.
type position struct {
	frame          *frame
	depth, nesting int
	forks          int
	uncertain      *Origin
	speculative    bool
	assumed        *Origin
	taint          *Origin // the mark of what the current native call has read
	handling       *thrown
}

// A frame is a call, an import or a generator expression in progress.
type frame struct {
	caller   *frame
	function *Function
	module   *Module
	file     *source.File
	at       source.Span
	scope    *scope
	try      *tryBlock
	subject  *Place // see Interp.WorkOn

	result    Value
	exitWhy   *Origin // why a return, break or continue may or may not have happened
	assumed   *Origin // Interp.assumed when the frame began
	generator *generator
}

// New returns an interpreter. It costs next to nothing. Close it after use.
func New(ctx context.Context, config Config) *Interp {
	in := &Interp{Config: config, ctx: ctx}
	in.frame = &in.base
	in.modules.entries = make([]entry, 0, 16)
	return in
}

// Close releases unfinished generators. Values stay readable.
func (in *Interp) Close() {
	for _, stop := range in.generators {
		stop()
	}
	// Values may outlive the interpreter and still point to it.
	in.generators, in.writes, in.converted = nil, nil, converted{}
}

// Run evaluates a file as the module name; tree.File.Path is its __file__. The
// module is returned even if evaluation stopped early.
func (in *Interp) Run(name string, tree *syntax.Module) (*Module, *Error) {
	m := in.newFileModule(name, tree)
	if path.Base(tree.File.Path) == "__init__.py" {
		m.dirs = []string{path.Dir(tree.File.Path)}
	}
	in.modules.put(entry{hash: name, value: m})
	return m, in.Try(func() { in.execModule(m) })
}

// stop is the panic that ends evaluation.
type stop struct{ err *Error }

// Try runs fn, and returns what stopped it. Beneath Run it catches only exceptions.
func (in *Interp) Try(fn func()) (err *Error) {
	if !in.running {
		in.running = true
		defer func() {
			switch r := recover().(type) {
			case nil:
			case stop:
				err = r.err
			case *Unknown:
				err = &Error{Message: "evaluation cannot go on without " + r.Origin.Reason, Fault: true, Route: in.Route()}
			default:
				// A fault of ours in one file must not hide the others.
				err = &Error{Message: fmt.Sprint("internal error: ", r), Fault: true, Route: in.Route()}
			}
			in.running, in.thrown, in.gaveUp = false, nil, nil
			in.position, in.journal = position{frame: &in.base}, journal{epoch: in.epoch}
		}()
	}
	if t := in.catch(fn); t != nil {
		return &Error{Exception: t.exception, Message: in.describe(t.exception), Route: t.route, Assumed: t.assumed, Library: t.library}
	}
	return nil
}

func (in *Interp) abort(format string, args ...any) {
	in.thrown, in.gaveUp = nil, nil
	panic(stop{&Error{Message: fmt.Sprintf(format, args...), Route: in.Route(), Library: in.InLibrary()}})
}

// Work counts steps against the budget, for natives that loop.
func (in *Interp) Work(steps int) {
	const checkEvery = 1 << 14
	before := in.steps
	in.steps += steps
	if before/checkEvery != in.steps/checkEvery {
		in.checkBudget()
	}
}

func (in *Interp) checkBudget() {
	if in.steps > MaxSteps {
		in.abort("evaluation takes more than %d steps; is there an endless loop?", MaxSteps)
	}
	if err := in.ctx.Err(); err != nil {
		in.abort("evaluation was stopped: %v", err)
	}
}

// Spend counts bytes against the memory budget.
func (in *Interp) Spend(bytes int) {
	if in.bytes += bytes; in.bytes > MaxMemory {
		in.abort("evaluation needs more than %d MiB of memory", MaxMemory>>20)
	}
}

// Reserve gives up on a string or sequence of count times size units that would
// be too long, and otherwise counts it against the budget.
func (in *Interp) Reserve(count int64, size int) {
	if size > 0 && count > int64(MaxLength/size) {
		in.GiveUp(in.Unknown("a value larger than %d MiB", MaxLength>>20))
	}
	in.Spend(int(max(count, 0)) * size)
}

// Nested runs fn one level deeper into data, which may hold itself.
func (in *Interp) Nested(fn func()) {
	in.descend()
	fn()
	in.nesting--
}

func (in *Interp) descend() {
	in.Work(1)
	if in.nesting++; in.nesting > maxNesting {
		in.abort("code or data is nested more than %d levels deep", maxNesting)
	}
}

func (in *Interp) push(fr *frame) {
	if in.depth++; in.depth > MaxDepth {
		in.abort("calls are nested more than %d deep; is there an endless recursion?", MaxDepth)
	}
	fr.caller, fr.assumed, in.frame = in.frame, in.assumed, fr
}

func (in *Interp) pop() {
	in.depth--
	in.assumed, in.frame = in.frame.assumed, in.frame.caller
}

// Route returns the calls and imports in progress, outermost first.
func (in *Interp) Route() []Frame { return in.RouteIn(make([]Frame, 0, in.depth)) }

// RouteIn is Route, written over an earlier one.
func (in *Interp) RouteIn(buffer []Frame) []Frame {
	route := buffer[:0]
	for fr := in.frame; fr != nil && fr.file != nil; fr = fr.caller {
		if place, shown := fr.shown(); shown && fr.inLibrary() {
			route = append(route, Frame{Place: place})
		} else if shown {
			route = append(route, Frame{place, fr.function})
		}
	}
	slices.Reverse(route)
	return route
}

// Uncertain returns why the current code may not run at all, or may run any
// number of times; or nil. Check it at every effect. The body of a loop over an
// unknown may be evaluated more than once.
func (in *Interp) Uncertain() *Origin {
	if in.uncertain != nil || in.open == 0 {
		return in.uncertain
	}
	for fr := in.frame; fr != nil; fr = fr.caller {
		if why := fr.doubt(); why != nil {
			return why
		}
	}
	return nil
}

// Speculative reports whether the current code runs only because an unknown
// function was given it and might call it. Uncertain is then set too.
func (in *Interp) Speculative() bool { return in.speculative }

// Assumed returns the assumption because of which the current code runs, or nil.
func (in *Interp) Assumed() *Origin { return in.assumed }

// Lose reports code that would run here and cannot be evaluated.
func (in *Interp) Lose(why *Origin) {
	if in.Hooks.Lost != nil {
		in.Hooks.Lost(in, why)
	}
}

// Local returns the interpreter's own instance of a library's state, made on first use.
func Local[T any](in *Interp, create func() *T) *T {
	key := (*T)(nil)
	if state, ok := in.locals[key].(*T); ok {
		return state
	}
	if in.locals == nil {
		in.locals = map[any]any{}
	}
	state := create()
	in.locals[key] = state
	return state
}
