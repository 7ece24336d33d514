package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

func (in *Interp) newFileModule(name string, tree *syntax.Module) *Module {
	m := &Module{Name: name, Tree: tree, Globals: &Dict{born: in.epoch, namespace: true}, library: in.isLibrary(tree)}
	m.scope.vars = m.Globals
	if tree != nil {
		m.Globals.entries = make([]entry, 0, 5+countNames(tree.Body))
	}
	m.Globals.put(entry{hash: "__name__", value: Str(name)})
	if tree != nil {
		m.Globals.put(entry{hash: "__file__", value: Str(tree.File.Path)})
		m.Globals.put(entry{hash: "__doc__", value: docstring(tree.Body)})
	}
	return m
}

// countNames guesses how many names a block will bind, so that they are allocated at once.
func countNames(body []syntax.Stmt) (n int) {
	for _, s := range body {
		switch s := s.(type) {
		case *syntax.ExprStmt, *syntax.Return, *syntax.Raise, *syntax.Pass:
		case *syntax.Assign:
			if _, isAttribute := s.Targets[0].(*syntax.Attribute); !isAttribute {
				n++
			}
		case *syntax.ImportFrom:
			n += len(s.Names)
		case *syntax.With:
			n += 1 + countNames(s.Body)
		case *syntax.For:
			n += 1 + countNames(s.Body)
		case *syntax.If:
			n += countNames(s.Body)
		default:
			n++
		}
	}
	return n
}

func docstring(body []syntax.Stmt) Value {
	if len(body) > 0 {
		if s, ok := body[0].(*syntax.ExprStmt); ok {
			if c, ok := s.Value.(*syntax.Constant); ok && c.Kind == syntax.Str {
				return Str(c.Str)
			}
		}
	}
	return None
}

func (m *Module) packageName() string {
	if m.dirs != nil {
		return m.Name
	}
	return m.Name[:max(strings.LastIndexByte(m.Name, '.'), 0)]
}

func (in *Interp) execModule(m *Module) {
	m.Globals.put(entry{hash: "__package__", value: Str(m.packageName())})
	if m.dirs != nil {
		m.Globals.put(entry{hash: "__path__", value: in.Strings(m.dirs)})
	}
	in.push(&frame{module: m, file: m.Tree.File, scope: &m.scope})
	in.block(m.Tree.Body)
	in.pop()
}

// SysPath returns sys.path.
func (in *Interp) SysPath() *List {
	if in.sysPath == nil {
		// Outside the budget, since it is asked for after that has run out too.
		in.sysPath = &List{}
		for _, folder := range in.Path {
			in.sysPath.items = append(in.sysPath.items, Str(folder))
		}
	}
	return in.sysPath
}

// Modules returns sys.modules.
func (in *Interp) Modules() *Dict { return &in.modules }

// SearchPath lists every folder that is, or may be, on sys.path. It must not be changed.
func (in *Interp) SearchPath() []string {
	if in.sysPath == nil {
		return in.Path
	}
	if last := &in.searched; !slices.Equal(last.items, in.sysPath.items) || last.rest != in.sysPath.rest {
		*last = searchPath{items: slices.Clone(in.sysPath.items), rest: in.sysPath.rest}
		Reach(in.sysPath, func(v Value) bool {
			if dir, ok := v.(Str); ok {
				located, _ := in.Locate(string(dir))
				last.dirs = append(last.dirs, located)
			}
			in.Work(1)
			return true
		})
		slices.Reverse(last.dirs)
	}
	return in.searched.dirs
}

// searchPath keeps the folders that a state of sys.path stands for.
type searchPath struct {
	items []Value
	rest  *Unknown
	dirs  []string
}

// Locate returns where in Files a path of the code's is, and the assumption, if any, that puts it there.
func (in *Interp) Locate(name string) (string, *Origin) {
	if in.Files == nil {
		return name, nil
	}
	located, assumption := in.Files.Locate(name)
	if assumption == "" {
		return located, nil
	}
	return located, &Origin{Kind: Assumed, Reason: assumption, Place: in.Here(), Location: true, Firm: in.Files.IsDeclared(name)}
}

// Probed says that the current native call has looked for files that may or may
// not be there, so that its result is a Guess if its path rests on a Location.
func (in *Interp) Probed() {
	if why := graver(in.taint, in.assumed); why != nil && why.Location && !why.Guess && !why.Firm {
		guess := *why
		guess.Guess = true
		in.Rely(&guess)
	}
}

// Import returns the module of a dotted name: a *Module or an *Unknown.
func (in *Interp) Import(name string) Value {
	found, parent, missing := in.searchModule(name)
	if found != nil {
		return found
	} else if parent != nil && in.lacks(parent, missing) {
		in.Raise("ModuleNotFoundError", "No module named '%s'", missing)
	}
	m := in.Foreign(name)
	m.truthy = true
	return m
}

// lacks reports whether a module or name that was not found in its parent surely does not exist.
func (in *Interp) lacks(parent *Module, name string) bool {
	// Code that is ready for the error works with the files as they are.
	isNative, isHandled := parent.Tree == nil && parent.dirs == nil, in.Handles(BuiltinClass("ModuleNotFoundError"))
	if isNative || in.Hooks.Lacks == nil || parent.Tree != nil && isHandled {
		return parent.Tree != nil
	}
	return in.Hooks.Lacks(in, name, parent.dirs)
}

// AssumeInstalled says that the current import is taken to succeed. If a try statement
// is ready for it to fail, what that statement does rests on the assumption.
func (in *Interp) AssumeInstalled(name string) {
	if b := in.frame.try; b != nil && b.installed == nil && in.Handles(BuiltinClass("ModuleNotFoundError")) {
		b.installed = in.Origin(Assumed, "%s is installed", name)
		in.assumed = graver(in.assumed, b.installed)
	}
}

// findModule loads a module that is modelled or in a file, and returns nil for others.
func (in *Interp) findModule(name string) Value {
	m, _, _ := in.searchModule(name)
	return m
}

// searchModule is findModule. If it finds only some parts of the name, it returns the last of them, and the name that this lacks.
func (in *Interp) searchModule(name string) (m Value, parent *Module, missing string) {
	if m = in.modules.Lookup(name); m != nil {
		return Plain(m), nil, ""
	} else if m = in.nativeModule(name); m != nil {
		return m, nil, ""
	}
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return in.loadFrom(in.SearchPath(), name, name), nil, ""
	}
	outer, ancestor, missing := in.searchModule(name[:dot])
	parent, ok := outer.(*Module)
	if m = in.modules.Lookup(name); m != nil || !ok {
		return Plain(m), ancestor, missing
	}
	if m = in.loadFrom(parent.dirs, name, name[dot+1:]); m != nil {
		parent.Globals.put(entry{hash: name[dot+1:], value: m})
	}
	return m, parent, name
}

func (in *Interp) nativeModule(name string) (m Value) {
	if in.Library != nil {
		m = in.Library(in, name)
	}
	if m != nil {
		in.modules.put(entry{hash: name, value: m})
	}
	return m
}

// loadFrom loads the module of a dotted name, whose last part is base, from some folders.
func (in *Interp) loadFrom(dirs []string, name, base string) Value {
	if in.Files == nil || base == "" || len(dirs) == 0 {
		return nil
	}
	in.Work(len(dirs))
	except := ""
	if name == base && in.frame.file != nil {
		except = in.frame.file.Path // a file that imports its own name means the installed library of that name
	}
	file, packageDirs := in.Files.FindIn(dirs, base, except)
	return in.ImportFrom(name, file, packageDirs)
}

// ImportFrom loads a module from a file, which a namespace package lacks. A package
// has folders. With neither, it returns nil.
func (in *Interp) ImportFrom(name, file string, dirs []string) Value {
	if file != "" {
		return in.load(name, file, dirs)
	} else if dirs == nil {
		return nil
	}
	m := in.newFileModule(name, nil)
	m.dirs = dirs
	m.Globals.put(entry{hash: "__path__", value: in.Strings(dirs)})
	in.modules.put(entry{hash: name, value: m})
	return m
}

func (in *Interp) load(name, file string, dirs []string) Value {
	m := in.ModuleAt(name, file)
	module, ok := m.(*Module)
	if !ok {
		return m
	}
	module.dirs = dirs
	in.modules.put(entry{hash: name, value: m})
	if t := in.catch(func() { in.execModule(module) }); t != nil {
		in.modules.put(entry{hash: name})
		in.rethrow(t)
	}
	if in.Hooks.Imported != nil {
		in.Hooks.Imported(in, name, module)
	}
	return Plain(in.modules.Lookup(name))
}

// ModuleAt returns the module for a file without evaluating it, or an Unknown
// if the file cannot be read. Exec evaluates it.
func (in *Interp) ModuleAt(name, file string) Value {
	tree, err := in.Files.Parse(file)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		message := fmt.Sprintf("%s (%s, line %d)", invalid.Message, strings.TrimPrefix(file, in.Files.Root()+"/"), invalid.Line)
		exception := in.NewException(BuiltinClass("SyntaxError"), message)
		in.Store(&exception.Attrs, "filename", Str(file))
		in.Throw(exception)
	} else if err != nil {
		u := in.Unknown("the module %s, which cannot be read: %v", name, err)
		in.Lose(u.Origin)
		return u
	}
	return in.newFileModule(name, tree)
}

// Exec evaluates the file of a module, if it has one.
func (in *Interp) Exec(m *Module) {
	if m.Tree != nil {
		in.execModule(m)
	}
}

func (in *Interp) imported(name string) Value {
	m := in.Import(name)
	if in.Hooks.Imported != nil {
		in.Hooks.Imported(in, name, m)
	}
	return m
}

func (in *Interp) execImport(s *syntax.Import) {
	for _, alias := range s.Names {
		in.frame.at = s.Span
		m := in.imported(alias.Name)
		if alias.AsName != "" {
			in.bind(alias.AsName, m, Place{})
			continue
		}
		name := alias.Name
		for dot := strings.LastIndexByte(name, '.'); dot >= 0; dot = strings.LastIndexByte(name, '.') {
			parent := in.Import(name[:dot])
			if p, ok := parent.(*Module); ok && p.Tree == nil {
				p.Globals.put(entry{hash: name[dot+1:], value: m})
			}
			m, name = parent, name[:dot]
		}
		in.bind(name, m, Place{})
	}
}

// Absolute resolves a module name with level leading dots against a package.
func (in *Interp) Absolute(name string, level int, pkg string) string {
	if level == 0 {
		return name
	}
	parts := strings.Split(pkg, ".")
	if pkg == "" || level > len(parts) {
		in.Raise("ImportError", "attempted relative import with no known parent package")
	}
	return strings.TrimSuffix(strings.Join(parts[:len(parts)-level+1], ".")+"."+name, ".")
}

func (in *Interp) execImportFrom(s *syntax.ImportFrom) {
	if s.Module == "__future__" {
		return
	}
	in.frame.at = s.Span
	name := s.Module
	if s.Level > 0 {
		name = in.Absolute(name, s.Level, in.frame.module.packageName())
	}
	m := in.imported(name)
	for _, alias := range s.Names {
		if alias.Name == "*" {
			in.importAll(m)
			continue
		}
		in.frame.at = alias.Span
		v := in.importedName(m, name, alias.Name)
		bound := cmp.Or(alias.AsName, alias.Name)
		if u, ok := v.(*Unknown); ok && u.Name == name+"."+alias.Name && in.namesDefinition(alias.Name, bound) {
			u.truthy = true
		}
		in.bind(bound, v, writtenIn(m, alias.Name))
	}
}

// importedName returns what "from module import name" binds.
func (in *Interp) importedName(from Value, module, name string) Value {
	m, isModule := from.(*Module)
	isNamespace := isModule && m.Tree == nil && m.dirs != nil
	if !isNamespace || m.Globals.Lookup(name) != nil {
		if v := in.FindAttr(from, name); v != nil {
			return v
		}
	}
	dotted := module + "." + name
	if v := in.findModule(dotted); v != nil {
		return v
	}
	if !isModule || in.lacks(m, dotted) {
		in.Raise("ImportError", "cannot import name '%s' from '%s'", name, module)
	}
	return in.Foreign(dotted)
}

// namesDefinition reports whether an imported name is a class, function or
// module, and no setting: it is in CamelCase, or None stands in if it is missing.
func (in *Interp) namesDefinition(name, bound string) (found bool) {
	if name == strings.ToUpper(name) {
		return false
	}
	for b := in.frame.try; b != nil; b = b.outer {
		for _, h := range b.handlers {
			inspectScope(h.Body, func(n syntax.Node) {
				if s, ok := n.(*syntax.Assign); ok && in.spelling(s.Value).Text() == "None" {
					found = found || slices.ContainsFunc(s.Targets, func(t syntax.Expr) bool { return in.spelling(t).Text() == bound })
				}
			})
		}
	}
	return found || name[:1] != strings.ToLower(name[:1])
}

func writtenIn(module Value, name string) Place {
	if m, ok := module.(*Module); ok && m.Tree != nil {
		if e := m.Globals.find(name); e != nil {
			return e.written
		}
	}
	return Place{}
}

func (in *Interp) importAll(from Value) {
	into := in.frame.module
	m, ok := from.(*Module)
	if !ok || m.Tree == nil {
		into.starred = append(into.starred, from)
		return
	}
	if names := m.Globals.Lookup("__all__"); names != nil {
		items, rest := in.Items(names)
		for _, item := range items {
			if name, ok := Plain(item).(Str); ok {
				v := in.FindAttr(m, string(name))
				if v == nil {
					v = in.Import(m.Name + "." + string(name))
				}
				in.bind(string(name), v, writtenIn(m, string(name)))
			}
		}
		if rest != nil {
			in.widen(into.Globals, rest)
		}
		return
	}
	for _, e := range slices.Clone(m.Globals.entries) {
		if !strings.HasPrefix(e.hash, "_") {
			in.bind(e.hash, e.value, e.written)
		}
	}
	into.starred = append(into.starred, m.starred...)
	if m.Globals.rest != nil {
		in.widen(into.Globals, m.Globals.rest)
	}
}

// moduleAttr returns m.name, or nil.
func (in *Interp) moduleAttr(m *Module, name string) Value {
	if v := m.Globals.Lookup(name); v != nil {
		return present(v)
	}
	switch name {
	case "__dict__":
		return m.Globals
	case "__name__":
		return Str(m.Name)
	}
	if m.Tree != nil {
		if fallback := m.Globals.Lookup("__getattr__"); fallback != nil {
			var v Value
			in.Catch("AttributeError", func() { v = in.Call(fallback, Str(name)) })
			return v
		}
		if m.dirs != nil && len(m.starred) > 0 {
			if sub := in.findModule(m.Name + "." + name); sub != nil {
				return sub
			}
		}
		return in.unlisted(m, name)
	}
	if v := in.member(m, name); v != nil {
		return v
	}
	if sub := in.findModule(m.Name + "." + name); sub != nil {
		return sub
	}
	return in.Foreign(m.Name + "." + name)
}

func (in *Interp) member(m *Module, name string) Value {
	if v := m.Globals.Lookup(name); v != nil || m.member == nil {
		return v
	}
	v := m.member(in, name)
	if v != nil {
		m.Globals.put(entry{hash: name, value: v})
	}
	return v
}
