package eval

import (
	"fmt"
	"slices"

	"dagwright/internal/python/syntax"
)

// thrown is a Python exception on its way up, and the panic that carries it.
type thrown struct {
	exception *Object
	route     []Frame
	assumed   *Origin
	library   string
}

// Raise raises the built-in exception of this name.
func (in *Interp) Raise(class, format string, args ...any) {
	in.Throw(in.NewException(BuiltinClass(class), fmt.Sprintf(format, args...)))
}

// NewException returns an instance of an exception class without calling __init__.
func (in *Interp) NewException(class *Class, message string) *Object {
	return in.newException(class, Str(message))
}

func (in *Interp) newException(class *Class, args ...Value) *Object {
	exception := in.NewObject(class, nil)
	in.Store(&exception.Attrs, "args", NewTuple(args...))
	return exception
}

// Throw raises an exception class or instance. If it is Marked, the handler runs under that assumption.
func (in *Interp) Throw(exception Value) {
	v, mark := unmark(exception)
	if class, ok := v.(*Class); ok {
		v = Plain(in.Call(class))
	}
	object, ok := v.(*Object)
	if u, unknown := v.(*Unknown); unknown {
		object = in.newException(in.foreignClass(u, BuiltinClass("Exception")))
		if u.Args != nil {
			in.Store(&object.Attrs, "args", NewTuple(u.Args.Pos...))
		}
	} else if !ok {
		in.Raise("TypeError", "exceptions must derive from BaseException")
	}
	if in.Work(20 + in.depth); in.Hooks.Thrown != nil {
		in.Hooks.Thrown(in, object)
	}
	in.rethrow(&thrown{object, in.Route(), graver(mark, graver(in.taint, in.assumed)), in.InLibrary()})
}

func (in *Interp) rethrow(t *thrown) {
	in.thrown, in.gaveUp = t, nil
	panic(t)
}

// catch runs fn and returns the exception that it raised, if any.
func (in *Interp) catch(fn func()) (t *thrown) {
	saved := in.position
	scope, try := saved.frame.scope, saved.frame.try
	defer func() {
		if in.thrown != nil {
			_ = recover()
			t, in.thrown, in.position = in.thrown, nil, saved
			in.frame.scope, in.frame.try = scope, try
		}
	}()
	fn()
	return nil
}

// Catch runs fn, and reports whether it raised the built-in exception of this
// name. Other exceptions pass through.
func (in *Interp) Catch(class string, fn func()) bool {
	t := in.catch(fn)
	if t != nil && !t.exception.Class.Extends(BuiltinClass(class)) {
		in.rethrow(t)
	}
	return t != nil
}

func (in *Interp) describe(exception *Object) string {
	var text Value
	in.catch(func() { text = in.ToStr(exception) })
	message := ""
	switch text := Plain(text).(type) {
	case Str:
		message = string(text)
	case *Unknown:
		message = text.Display()
	}
	if message == "" {
		return exception.Class.Name
	}
	return exception.Class.Name + ": " + message
}

// A tryBlock is the body of a try statement in progress. Once something in it
// may have raised, the rest of it may not run and its handlers may.
type tryBlock struct {
	outer     *tryBlock
	scope     *scope
	handlers  []*syntax.ExceptHandler // nil for a with statement that swallows exceptions
	start     int                     // of the journal
	doubt     *Origin
	epoch     uint32  // when the doubt arose
	installed *Origin // the assumption that an import in it succeeds
}

func (fr *frame) doubt() *Origin {
	for b := fr.try; b != nil; b = b.outer {
		if b.doubt != nil {
			return b.doubt
		}
	}
	return nil
}

// reraises reports whether a handler always ends by raising.
func reraises(h *syntax.ExceptHandler) bool {
	_, ok := h.Body[len(h.Body)-1].(*syntax.Raise)
	return ok && !exits(h.Body)
}

// A match says whether a handler takes an exception.
type match uint8

const (
	matchNo match = iota
	matchMaybe
	matchYes
)

// takes compares a handler's type with the class of an exception; a nil class
// is whatever an unknown function might raise.
func (in *Interp) takes(types Value, class *Class) (m match) {
	switch t := Plain(types).(type) {
	case *Tuple:
		for _, item := range t.Items {
			m = max(m, in.takes(item, class))
		}
	case *Class:
		switch {
		case class != nil && class.Extends(t), BuiltinClass("Exception").Extends(t) && (class == nil || foreignBase(class) != nil):
			return matchYes
		case class == nil && !t.Extends(BuiltinClass("ImportError")) && t.Extends(BuiltinClass("Exception")):
			return matchMaybe
		case class != nil && foreignBase(class) != nil && t.IsNative():
			return matchMaybe
		}
	case *Unknown:
		if class == nil {
			return matchMaybe
		}
		if base := foreignBase(class); base != nil {
			if base.Foreign.Name == t.Name || base.Foreign.Name == t.Name+"()" {
				return matchYes
			}
			return matchMaybe
		}
	}
	return m
}

func (in *Interp) handlerTakes(h *syntax.ExceptHandler, class *Class) match {
	if h.Type == nil {
		return matchYes
	}
	return in.takes(in.eval(h.Type), class)
}

// eachCatcher visits, innermost first, the try blocks that might catch an
// exception and carry on.
func (in *Interp) eachCatcher(class *Class, visit func(*tryBlock)) {
	for fr := in.frame; fr != nil; fr = fr.caller {
		for b := fr.try; b != nil; b = b.outer {
			m := in.blockTakes(fr, b, class)
			if m != matchNo {
				visit(b)
			}
			if m == matchYes {
				return
			}
		}
	}
}

func (in *Interp) blockTakes(fr *frame, b *tryBlock, class *Class) (m match) {
	if b.handlers == nil {
		return matchMaybe
	}
	saved := in.frame
	in.frame = &frame{module: fr.module, file: fr.file, scope: b.scope}
	in.catch(func() {
		for _, h := range b.handlers {
			took := in.handlerTakes(h, class)
			if !reraises(h) {
				m = max(m, took)
			}
			if took == matchYes {
				break
			}
		}
	})
	in.frame = saved
	return m
}

// Handles reports whether an enclosing try statement would catch this class, and carry on.
func (in *Interp) Handles(class *Class) (handled bool) {
	in.eachCatcher(class, func(*tryBlock) { handled = true })
	return handled
}

// MayRaise says that the current native call could raise, for all we know.
func (in *Interp) MayRaise(why *Origin) { in.doubtTries(why, nil) }

// doubtTries tells the try blocks that would catch an exception that it may
// have been raised, and reports whether there are any.
func (in *Interp) doubtTries(why *Origin, class *Class) (caught bool) {
	in.eachCatcher(class, func(b *tryBlock) {
		caught = true
		if b.doubt == nil {
			in.open++
			b.doubt, b.epoch = why, in.raiseFence()
		}
	})
	return caught
}

// protect runs the body of a try statement. If something in it may have raised,
// b.doubt is set and interrupted gives the state that a handler would then find.
func (in *Interp) protect(b *tryBlock, body func() flow) (f flow, t *thrown, interrupted func()) {
	fr := in.frame
	b.outer, b.scope, b.start = fr.try, fr.scope, len(in.writes)
	t = in.catch(func() {
		fr.try = b
		f = body()
	})
	fr.try = b.outer
	if b.doubt == nil {
		return f, t, nil
	}
	writes := slices.Clone(in.writes[min(b.start, len(in.writes)):])
	in.release()
	return f, t, func() {
		for _, w := range writes {
			if w.born() < b.epoch {
				in.settle(w.location, b.doubt, in.epoch+1, []state{w.load(), w.state})
			}
		}
	}
}

func (in *Interp) execTry(s *syntax.Try) flow {
	if len(s.Finally) == 0 {
		return in.execHandled(s)
	}
	var f flow
	t := in.catch(func() { f = in.execHandled(s) })
	fr := in.frame
	result := fr.result
	fr.result = nil
	final := in.block(s.Finally)
	if final&flowNext == 0 {
		return final
	}
	if fr.result == nil {
		fr.result = result
	} else if result != nil {
		fr.result = in.Either(fr.exitWhy, fr.result, result)
	}
	if t != nil {
		in.rethrow(t)
	}
	return f | final&^flowNext
}

func (in *Interp) execHandled(s *syntax.Try) flow {
	if len(s.Handlers) == 0 {
		return in.block(s.Body)
	}
	b := &tryBlock{handlers: s.Handlers}
	outer := in.assumed
	f, t, interrupted := in.protect(b, func() flow { return in.block(s.Body) })
	asEvaluated := func() flow {
		switch {
		case t != nil:
			return in.handle(s.Handlers, t)
		case b.installed == nil:
			return in.carryOn(f, s.Else)
		}
		var skipped []syntax.Stmt
		for _, h := range s.Handlers {
			skipped = append(skipped, h.Body...)
		}
		in.assumed = outer
		return in.assuming(b.installed, func() flow { return in.carryOn(f, s.Else) }, slices.Concat(s.Body, s.Else), skipped)
	}
	if interrupted == nil {
		return asEvaluated()
	}
	ways := []func() flow{asEvaluated}
	for _, h := range s.Handlers {
		ways = append(ways, func() flow {
			interrupted()
			exception := &Unknown{Origin: b.doubt, truthy: true}
			class := in.foreignClass(exception, BuiltinClass("Exception"))
			return in.runHandler(h, &thrown{exception: in.newException(class, exception), route: in.Route()}, exception)
		})
	}
	return in.fork(b.doubt, ways...)
}

// handle gives an exception to the first handler that takes it.
func (in *Interp) handle(handlers []*syntax.ExceptHandler, t *thrown) flow {
	for i, h := range handlers {
		run := func() flow { return in.runHandler(h, t, t.exception) }
		switch in.handlerTakes(h, t.exception.Class) {
		case matchYes:
			if t.assumed != nil && t.assumed != in.assumed {
				return in.assuming(t.assumed, run, h.Body, nil)
			}
			return run()
		case matchMaybe:
			return in.fork(foreignBase(t.exception.Class).Foreign.Origin, run, func() flow { return in.handle(handlers[i+1:], t) })
		}
	}
	in.rethrow(t)
	return 0
}

func (in *Interp) runHandler(h *syntax.ExceptHandler, t *thrown, exception Value) flow {
	if h.Name != "" {
		in.bind(h.Name, exception, Place{})
	}
	outer := in.handling
	in.handling = t
	f := in.block(h.Body)
	in.handling = outer
	return f
}

func (in *Interp) execRaise(s *syntax.Raise) {
	if s.Exc == nil {
		if in.handling == nil {
			in.Raise("RuntimeError", "No active exception to reraise")
		}
		in.rethrow(in.handling)
	}
	exception := in.eval(s.Exc)
	if s.Cause != nil {
		in.eval(s.Cause)
	}
	in.frame.at = s.Span
	in.Throw(exception)
}
