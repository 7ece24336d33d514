package eval

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A textBuilder joins strings, of which some may be marked or unknown.
type textBuilder struct {
	in      *Interp
	text    strings.Builder
	mark    *Origin
	unknown *Unknown
	tooLong bool
}

func (b *textBuilder) write(s string) {
	if b.tooLong = b.tooLong || b.text.Len()+len(s) > MaxLength; b.tooLong {
		return
	}
	b.in.Spend(len(s))
	b.text.WriteString(s)
	if b.unknown != nil && s != "" {
		b.unknown.truthy = true
	}
}

// add appends a Str, a Marked one or an Unknown.
func (b *textBuilder) add(v Value) {
	v, mark := unmark(v)
	b.mark = graver(b.mark, mark)
	u, ok := v.(*Unknown)
	if !ok {
		b.write(string(v.(Str)))
		return
	}
	b.mark = graver(b.mark, u.TextMark)
	if b.unknown == nil {
		b.unknown = &Unknown{Origin: u.Origin, Class: core().str, prefix: b.text.String() + u.prefix, truthy: b.text.Len() > 0}
	}
	truthy := b.unknown.truthy || u.truthy && u.Class == core().str
	b.write(u.Display())
	b.unknown.Origin, b.unknown.truthy = graver(b.unknown.Origin, u.Origin), truthy
}

func (b *textBuilder) value() Value {
	switch {
	case b.tooLong:
		return b.in.unknownText(b.in.Origin(Unknowable, "a string longer than %d MiB", MaxLength>>20))
	case b.unknown != nil:
		b.unknown.Text, b.unknown.TextMark = b.text.String(), b.mark
		return b.unknown
	}
	return Mark(Str(b.text.String()), b.mark)
}

func (in *Interp) unknownText(why *Origin) *Unknown { return &Unknown{Origin: why, Class: core().str} }

// Concat joins the str() of each part, keeping marks and the known parts of unknown strings.
func (in *Interp) Concat(parts ...Value) Value {
	text := textBuilder{in: in}
	for _, part := range parts {
		text.add(in.ToStr(part))
	}
	return text.value()
}

// ToStr returns str(v): a Str, a Marked one or an Unknown. It never gives up.
func (in *Interp) ToStr(v Value) Value {
	switch s := v.(type) {
	case Str:
		return v
	case *Marked:
		return Mark(in.ToStr(s.Value), s.Origin)
	case *Unknown:
		if s.Class == core().str {
			return s
		}
		return in.unknownText(s.Origin)
	case *Object:
		if method := in.special(s, "__str__"); method != nil {
			return in.textFrom(method, s)
		}
		if inner, ok := underlying(s).(Str); ok {
			return inner
		}
	}
	return in.Repr(v)
}

func (in *Interp) textFrom(method, self Value, args ...Value) Value {
	v := in.callSpecial(method, self, args...)
	switch inner := underlying(Plain(v)).(type) {
	case Str:
		return Mark(inner, OriginOf(v))
	case *Unknown:
		return in.ToStr(inner)
	}
	in.Raise("TypeError", "a conversion to text returned %s", typeName(v))
	return nil
}

// Repr is ToStr for repr(v).
func (in *Interp) Repr(v Value) Value {
	text := textBuilder{in: in}
	text.repr(v, nil)
	return text.value()
}

func (b *textBuilder) repr(v Value, within []Value) {
	in := b.in
	v, mark := unmark(v)
	b.mark = graver(b.mark, mark)
	in.descend()
	defer func() { in.nesting-- }()
	switch v := v.(type) {
	case Str:
		b.write(quote(string(v), false))
	case Bytes:
		b.write("b" + quote(string(v), true))
	case Int:
		b.write(strconv.FormatInt(int64(v), 10))
	case Float:
		b.write(FormatFloat(float64(v)))
	case Bool:
		b.write(map[Bool]string{true: "True", false: "False"}[v])
	case Singleton:
		b.write([...]string{None: "None", Ellipsis: "Ellipsis", NotImplemented: "NotImplemented"}[v])
	case Range:
		b.write(strings.Replace(fmt.Sprintf("range(%d, %d, %d)", v.Start, v.Stop, v.Step), ", 1)", ")", 1))
	case *List, *Tuple, *Set, *Dict:
		if in.Work(len(within) / 16); slices.Contains(within, v) {
			b.write("...")
		} else {
			b.container(v, append(within, v))
		}
	case *Class:
		b.write("<class '" + strings.TrimPrefix(v.Module+"."+v.Name, "builtins.") + "'>")
	case *Unknown:
		b.add(&Unknown{Origin: v.Origin, Text: v.Text})
	default:
		if method := in.special(v, "__repr__"); method != nil {
			b.add(in.textFrom(method, v))
		} else if inner := underlying(v); inner != v {
			b.repr(inner, within)
		} else {
			b.add(in.Unknown("the text of a %s object", typeName(v)))
		}
	}
}

func (b *textBuilder) container(v Value, within []Value) {
	items, rest := b.in.orderedItems(v)
	open, end := "[", "]"
	switch v := v.(type) {
	case *List:
		if v.view != "" {
			open, end = v.view+"([", "])"
		}
	case *Tuple:
		if open, end = "(", ")"; len(items) == 1 {
			end = ",)"
		}
	case *Dict:
		open, end = "{", "}"
	case *Set:
		if open, end = "{", "}"; len(items) == 0 {
			open, end = typeName(v)+"(", ")"
		} else if v.frozen {
			open, end = "frozenset({", "})"
		}
	}
	b.write(open)
	for i, item := range items {
		if i > 0 {
			b.write(", ")
		}
		b.repr(item, within)
		if d, ok := v.(*Dict); ok {
			b.write(": ")
			b.repr(d.entries[i].value, within)
		}
	}
	if rest != nil {
		b.add(rest)
	}
	b.write(end)
}

// quote is repr for a str, or for the body of a bytes.
func quote(s string, bytes bool) string {
	delimiter := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		delimiter = '"'
	}
	var b strings.Builder
	escape := func(r rune) {
		switch i := strings.IndexRune("\n\r\t\\", r); {
		case i >= 0:
			b.WriteString([]string{`\n`, `\r`, `\t`, `\\`}[i])
		case r == delimiter:
			b.WriteString(`\` + string(r))
		case unicode.IsPrint(r) && (r < unicode.MaxASCII || !bytes):
			b.WriteRune(r)
		default:
			b.WriteString(escapeRune(r))
		}
	}
	b.WriteRune(delimiter)
	if bytes {
		for _, c := range []byte(s) {
			escape(rune(c))
		}
	} else {
		for _, r := range s {
			escape(r)
		}
	}
	b.WriteRune(delimiter)
	return b.String()
}

func escapeRune(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

// FormatFloat is repr for a float.
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
