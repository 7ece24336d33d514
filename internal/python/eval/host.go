package eval

import (
	"io/fs"

	"dagwright/internal/python/syntax"
)

// Config is what an interpreter starts from.
type Config struct {
	Files Files
	// Path is sys.path: the folders in which imports are looked for.
	Path []string
	// Env holds the environment variables that are known to be set. All others
	// are assumed not to be.
	Env map[string]string
	// Library returns the module of this dotted name, or nil to let the search go on
	// along sys.path. What is found nowhere is taken to be installed, and is an Unknown
	// with that Name. A module may be asked for before its package is. See stdlib.Import.
	Library func(in *Interp, name string) Value
	// LibraryRoot, if set, is the folder of Files that holds library code.
	LibraryRoot string
	Hooks       Hooks
	// EagerAsync runs the body of an async function when it is called.
	EagerAsync bool
	// Host is for the host's state, so that shared natives can find it.
	Host any
}

// Files is the part of the file system that evaluated code may see. Its paths are
// absolute, with forward slashes. It must be safe for concurrent use.
type Files interface {
	// Root returns the folder outside which nothing is read.
	Root() string
	// Locate returns the path that code means, and the assumption, if any, that puts it there.
	Locate(spelled string) (located, assumption string)
	// IsDeclared reports whether the repository itself says what Locate assumes of a path.
	IsDeclared(spelled string) bool
	// Type returns the type bits of a file, following links.
	Type(name string) (fs.FileMode, error)
	IsLink(name string) bool
	// MayComeLater reports whether a file that is not there may be where the code runs.
	MayComeLater(name string) bool
	List(folder string) ([]fs.DirEntry, error)
	Read(name string) ([]byte, error)
	Parse(name string) (*syntax.Module, error)
	// FindIn looks in folders for one part of a dotted name, and passes over the file except.
	// It returns the module's file and a package's folders.
	FindIn(folders []string, base, except string) (file string, packageFolders []string)
	// Memo computes something once for all interpreters that share these files.
	Memo(key any, compute func() (any, error)) (any, error)
}

// Hooks let a host see what evaluation could not follow.
// Each may be nil. Within one, Interp.Here, Route and Uncertain say where and
// how surely it happens.
type Hooks struct {
	// Imported is told of the module that each import statement names, and of each file
	// that loads on the way, such as a package's. The module is a *Module or an *Unknown.
	Imported func(in *Interp, name string, module Value)
	// Lacks says whether a dotted name that an import did not find is surely missing. The folders are
	// its package's. By default it is, unless that is a namespace, of which more may be installed.
	Lacks func(in *Interp, name string, folders []string) bool
	// Familiar says whether the names in a library can be trusted to tell what leaves its
	// arguments as they are, such as a constructor or a function get_x. By default they can.
	Familiar func(callee *Unknown) bool
	// Call is asked about every call of an Unknown; callee.Name is its dotted
	// name, if it has one. A non-nil result is the call's value, and says that
	// the call does nothing else. A with statement on an Unknown calls its
	// __enter__ and __exit__, and an assignment to a part of one calls its
	// __setattr__ or __setitem__. Use Reach on callee and on a.Values() to see
	// what the call could touch.
	Call func(in *Interp, callee *Unknown, a *Args) Value
	// Calling is told of every call that is written in the code, before it is made.
	Calling func(in *Interp, callee Value, a *Args)
	// Operate is told of a binary operator with an Unknown operand that no
	// special method of the other operand took.
	Operate func(in *Interp, op syntax.Op, left, right Value)
	// Base may supply the class for an Unknown that a class statement extends.
	// Otherwise it gets a stand-in with Foreign set, whose methods are Unknowns.
	Base func(in *Interp, base *Unknown) *Class
	// Skipped is told of each choice that an assumption makes, and of the code, if any, that therefore does not run.
	Skipped func(in *Interp, why *Origin, code []syntax.Stmt)
	// Getenv may supply the assumed value of an environment variable that is not in Config.Env.
	Getenv func(in *Interp, name string) Value
	// Lost is told of code that would run and could do anything, but cannot be
	// evaluated: exec of an unknown string, an import of an unknown name.
	Lost func(in *Interp, why *Origin)
	// Decide may settle an unknown condition, so that only one way is evaluated
	// and nothing is merged. The node is the condition; or it is the *syntax.For
	// or *syntax.Comprehension over an unknown, which then runs once or not at all.
	Decide func(in *Interp, condition *Unknown, node syntax.Node) (truth, ok bool)
	// Thrown is told of each exception, also on a way that is then dropped.
	Thrown func(in *Interp, exception *Object)
	// GaveUp is told when a native function gave up, and so did not finish.
	GaveUp func(in *Interp, fn *Builtin, a *Args, why *Unknown)
}

// A Frame is one step of the route from the first file to the current expression.
type Frame struct {
	// Place is the call or import that the frame is evaluating.
	Place Place
	// Function is nil at the top level of a module.
	Function *Function
}

// An Error is why evaluation stopped early.
type Error struct {
	// Exception is the uncaught Python exception. It is nil when a budget ran
	// out or the context ended, which says nothing against the code.
	Exception *Object
	// Message is such as "KeyError: 'region'".
	Message string
	// Fault marks a mistake in the evaluator or its host.
	Fault bool
	// Route ends at the place where it happened.
	Route []Frame
	// Assumed is set if it happened only because of an assumption.
	Assumed *Origin
	// Library is the library module in whose own code it happened, or "".
	Library string
}

func (e *Error) Error() string { return e.Message }
