package eval

import (
	"fmt"
	"slices"
	"strings"
)

// A DoubtKind says why a value cannot be relied on. Where doubts meet, the
// result keeps the greater.
type DoubtKind uint8

// The kinds of doubt.
const (
	// Assumed values hold if a setting is as we took it to be. They are Marked.
	Assumed DoubtKind = iota + 1
	// Unknowable values come from outside: a library, a server, a file elsewhere.
	Unknowable
	// Volatile values come from the clock or from chance. They are Unknowns.
	Volatile
)

// An Origin says where and why certainty ended.
type Origin struct {
	Kind DoubtKind
	// Reason is a phrase such as "the result of requests.get()".
	Reason string
	// Place is the expression that brought the doubt in.
	Place Place
	// Location marks an assumption about where the repository is on the machine.
	// Guess marks the result of a search through such a path: were the assumption
	// wrong, the code would not fail but quietly find nothing.
	// Firm marks a Location that is well enough founded for no search to be a guess.
	Location, Guess, Firm bool
}

func (o *Origin) weight() int {
	weight := 4 * int(o.Kind)
	if o.Guess {
		return weight + 3
	} else if o.Location && !o.Firm {
		return weight + 2
	} else if o.Location {
		return weight + 1
	}
	return weight
}

// graver returns the origin that a result of both should keep; either may be nil.
func graver(a, b *Origin) *Origin {
	if a == nil || (b != nil && b.weight() > a.weight()) {
		return b
	}
	return a
}

// A Marked is a known value that rests on an assumption. Value is neither
// Marked nor Unknown.
type Marked struct {
	Value  Value
	Origin *Origin
}

// Mark returns v as resting on an assumption. A nil origin changes nothing.
func Mark(v Value, o *Origin) Value {
	if o == nil {
		return v
	}
	switch old := v.(type) {
	case nil, *Unknown:
		return v
	case *Marked:
		if graver(old.Origin, o) == old.Origin {
			return v
		}
		v = old.Value
	}
	return &Marked{v, o}
}

// Plain returns v without its mark. An Unknown stays as it is.
func Plain(v Value) Value {
	if m, ok := v.(*Marked); ok {
		return m.Value
	}
	return v
}

// OriginOf returns the doubt on v itself, not on its parts, or nil.
func OriginOf(v Value) *Origin {
	switch v := v.(type) {
	case *Marked:
		return v.Origin
	case *Unknown:
		return v.Origin
	}
	return nil
}

func unmark(v Value) (Value, *Origin) {
	if m, ok := v.(*Marked); ok {
		return m.Value, m.Origin
	}
	return v, nil
}

// An Unknown stands for a value that cannot be worked out. It is not changed
// once it has been handed to the evaluator.
type Unknown struct {
	Origin *Origin
	// Name is set for what is reached from a library that is not modelled:
	// "boto3", "boto3.client", "boto3.client()", "boto3.client().list_objects".
	Name string
	// Args are the arguments of the call, if Name ends in "()".
	Args *Args
	// Class is the value's type, if that much is known.
	Class *Class
	// Text is set for a string that is partly known. The other parts stand in
	// angle brackets, as the expressions that they came from.
	Text string
	// TextMark is an assumption on which the known parts of Text rest.
	TextMark *Origin
	// Holds lists the known values that this one may be, contain or refer to.
	Holds []Value
	// OneOf says that the value is exactly one of Holds.
	OneOf bool

	absent  bool // as the value of a variable or key: it may not be there at all
	truthy  bool // it is known to be true, and so not None
	notNone bool
	attr    string // it was reached as this attribute of another unknown
	prefix  string // the known start of a string
	hashOf  string // it is the hash() of the value with this key
}

// Origin returns a new origin at the expression being evaluated.
func (in *Interp) Origin(kind DoubtKind, format string, args ...any) *Origin {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	return &Origin{Kind: kind, Reason: format, Place: in.Here()}
}

// Unknown returns a new unknown that arises at the expression being evaluated.
func (in *Interp) Unknown(format string, args ...any) *Unknown {
	return &Unknown{Origin: in.Origin(Unknowable, format, args...)}
}

// Foreign returns the unknown for a dotted name in a library that is not modelled.
func (in *Interp) Foreign(name string) *Unknown {
	return &Unknown{Origin: in.Origin(Unknowable, name+", which is not modelled"), Name: name}
}

// Display returns the known parts of a string, with placeholders for the rest.
func (u *Unknown) Display() string {
	if u.Text != "" {
		return u.Text
	}
	const longest = 60
	text := u.Origin.Place.Text()
	if text == "" || len(text) > longest || strings.ContainsAny(text, "\r\n<>") {
		text = "unknown"
	}
	return "<" + text + ">"
}

// derive returns an unknown that was computed from u and from others.
func (u *Unknown) derive(others ...Value) *Unknown {
	d := &Unknown{Origin: u.Origin}
	d.hold(u)
	for _, v := range others {
		d.hold(v)
	}
	return d
}

// hold records that u may refer to v, if v has an identity that could matter.
func (u *Unknown) hold(v Value) {
	switch v := Plain(v).(type) {
	case nil, Singleton, Bool, Int, Float, Str, Bytes, Range, *Builtin:
	case *Unknown:
		u.Origin = graver(u.Origin, v.Origin)
		if len(v.Holds) > 0 {
			u.Holds = append(u.Holds, v)
		}
	default:
		u.Holds = append(u.Holds, v)
	}
}

// Reach calls visit for v and for what can be reached from it: the items of
// containers, the attributes of objects, the receivers of bound methods, and
// what Unknowns hold. Marks are dropped. Each value with an identity is visited
// once, and its parts only if visit returns true.
func Reach(v Value, visit func(Value) bool) {
	var seen visited
	for stack := append(make([]Value, 0, 32), v); len(stack) > 0; {
		v, stack = Plain(stack[len(stack)-1]), stack[:len(stack)-1]
		switch v.(type) {
		case nil:
			continue
		case Singleton, Bool, Int, Float, Str, Bytes, Range:
			visit(v)
			continue
		}
		if seen.add(v) && visit(v) {
			stack = appendParts(stack, v)
		}
	}
}

// visited is a set that allocates nothing while it is small, as most are.
type visited struct {
	first [16]Value
	count int
	rest  map[Value]struct{}
}

// add reports whether v is new.
func (s *visited) add(v Value) bool {
	if slices.Contains(s.first[:s.count], v) {
		return false
	} else if s.count < len(s.first) {
		s.first[s.count], s.count = v, s.count+1
		return true
	} else if s.rest == nil {
		s.rest = map[Value]struct{}{}
	}
	before := len(s.rest)
	s.rest[v] = struct{}{}
	return len(s.rest) > before
}

func appendParts(parts []Value, v Value) []Value {
	switch v := v.(type) {
	case *Tuple:
		return append(parts, v.Items...)
	case *List:
		if v.rest != nil {
			parts = append(parts, v.rest)
		}
		return append(parts, v.items...)
	case *Set:
		return appendParts(parts, &v.members)
	case *Dict:
		if v.rest != nil {
			parts = append(parts, v.rest)
		}
		for i := range v.entries {
			parts = append(parts, v.entries[i].key, v.entries[i].value)
		}
	case *Object:
		if payload, ok := v.Native.(Value); ok {
			parts = append(parts, payload)
		}
		return appendParts(parts, &v.Attrs)
	case *BoundMethod:
		return append(parts, v.Self, v.Func)
	case *Iterator:
		return append(parts, v.holds...)
	case *Unknown:
		return append(parts, v.Holds...)
	}
	return parts
}
