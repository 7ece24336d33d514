package eval

import (
	"slices"
	"strings"
)

// A scope is a namespace and those around it. Names are resolved as they are used.
type scope struct {
	vars     *Dict
	parent   *scope
	kind     scopeKind
	class    string            // the innermost class, for private names
	declared map[string]*scope // by global and nonlocal
}

type scopeKind uint8

const (
	functionScope scopeKind = iota
	classScope
	comprehensionScope
)

func (in *Interp) newScope(parent *scope, kind scopeKind) *scope {
	return &scope{vars: in.NewDict(), parent: parent, kind: kind, class: parent.class}
}

func (s *scope) find(name string) *entry {
	for s != nil {
		if e := s.vars.find(name); e != nil {
			return e
		}
		if target := s.declared[name]; target != nil {
			s = target
		} else {
			s = s.parent
		}
	}
	return nil
}

// enclosing returns the scope that code nested in s can see.
func (s *scope) enclosing() *scope {
	if s.kind == classScope {
		return s.parent
	}
	return s
}

func (s *scope) owner(name string) *Dict {
	if target := s.declared[name]; target != nil {
		return target.vars
	}
	return s.vars
}

func (s *scope) declare(name string, target *scope) {
	if target == s {
		return
	}
	if s.declared == nil {
		s.declared = map[string]*scope{}
	}
	s.declared[name] = target
}

func (s *scope) declareNonlocal(name string) {
	for outer := s.parent; outer != nil; outer = outer.parent {
		if outer.vars.find(name) != nil {
			s.declare(name, outer)
			return
		}
	}
	s.declare(name, s.parent)
}

// mangle renames __private as CPython does within a class.
func (s *scope) mangle(name string) string {
	if s.class == "" || !strings.HasPrefix(name, "__") || strings.HasSuffix(name, "__") {
		return name
	}
	return "_" + strings.TrimLeft(s.class, "_") + name
}

// Lookup returns what a name means in the current scope, or nil.
func (in *Interp) Lookup(name string) Value {
	v, _ := in.lookup(name)
	return v
}

func (in *Interp) lookup(name string) (Value, Place) {
	s := in.frame.scope
	if s != nil && s.kind == classScope {
		name = s.mangle(name)
	}
	if e := s.find(name); e != nil {
		return present(e.value), e.written
	}
	if v := core().builtins[name]; v != nil {
		return v, Place{}
	}
	if m := in.frame.module; m != nil {
		return in.unlisted(m, name), Place{}
	}
	return nil, Place{}
}

// unlisted returns a global that a module may have been given unseen, or nil.
func (in *Interp) unlisted(m *Module, name string) Value {
	if rest := m.Globals.rest; rest != nil {
		return rest.derive()
	}
	for _, from := range slices.Backward(m.starred) {
		if native, ok := from.(*Module); ok {
			if v := in.member(native, name); v != nil {
				return v
			}
		}
	}
	switch len(m.starred) {
	case 0:
		return nil
	case 1:
		return in.FindAttr(m.starred[0], name)
	}
	return in.Foreign(name)
}

// present returns the value of a variable that has been read, and so is there.
func present(v Value) Value {
	if u, ok := v.(*Unknown); ok && u.absent {
		there := *u
		there.absent = false
		return &there
	}
	return v
}

func (in *Interp) bind(name string, v Value, written Place) {
	s := in.frame.scope
	if s.kind == classScope {
		name = s.mangle(name)
	}
	in.write(s.owner(name), entry{hash: name, value: v, written: written})
}
