package eval

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Dict is a dict, and the namespace of a module, class, object or call.
type Dict struct {
	entries   []entry
	index     map[string]int // built once a search would be slow
	rest      *Unknown
	unordered *Origin // set if the order of the keys differs from run to run
	views     *List   // the latest snapshot from keys, values or items
	born      uint32
	version   uint32 // counts changes
	namespace bool   // it holds a module's globals
}

type entry struct {
	hash    string // equal keys, and only they, have the same; a string is its own
	key     Value  // nil for a certain string
	value   Value
	written Place
}

func (e *entry) keyValue() Value {
	if e.key == nil {
		return Str(e.hash)
	}
	return e.key
}

func (e *entry) mayBeAbsent() bool { return mayBeAbsent(e.value) }

func mayBeAbsent(v Value) bool {
	u, ok := v.(*Unknown)
	return ok && u.absent
}

// An Entry is an item of a dict.
type Entry struct {
	Key, Value Value
	// Written is the expression that gave the value, if that is known.
	Written Place
}

// NewDict returns an empty dict.
func (in *Interp) NewDict() *Dict {
	in.Spend(objectSize)
	return &Dict{born: in.epoch}
}

// Lookup returns the value of a string key, or nil. See also Rest.
func (d *Dict) Lookup(name string) Value {
	if e := d.find(name); e != nil {
		return e.value
	}
	return nil
}

// Written returns the expression that gave a string key its value, or nowhere.
func (d *Dict) Written(name string) Place {
	if e := d.find(name); e != nil {
		return e.written
	}
	return Place{}
}

// Rest is not nil if the dict may have keys that are not known.
func (d *Dict) Rest() *Unknown { return d.rest }

// Entries returns the known entries in order. One that may be absent has an Unknown value.
func (d *Dict) Entries() []Entry {
	entries := make([]Entry, len(d.entries))
	for i := range d.entries {
		e := &d.entries[i]
		entries[i] = Entry{e.keyValue(), e.value, e.written}
	}
	return entries
}

// Grow makes room for n more entries at once.
func (d *Dict) Grow(n int) { d.entries = slices.Grow(d.entries, n) }

// Len counts the known entries.
func (d *Dict) Len() int { return len(d.entries) }

// At is Entries()[i] with nothing allocated. A key that is a certain string comes as name, and any other as key.
func (d *Dict) At(i int) (name string, key, value Value) {
	e := &d.entries[i]
	return e.hash, e.key, e.value
}

// Store sets a string key, with no special method involved.
func (in *Interp) Store(d *Dict, name string, v Value) { in.write(d, entry{hash: name, value: v}) }

// Preset sets a string key as if it had always been there, whatever is uncertain now.
func (d *Dict) Preset(name string, v Value) { d.put(entry{hash: name, value: v}) }

func (d *Dict) position(hash string) int {
	const longestScan = 32
	if d.index == nil {
		if len(d.entries) <= longestScan {
			for i := range d.entries {
				if d.entries[i].hash == hash {
					return i
				}
			}
			return -1
		}
		d.index = make(map[string]int, cap(d.entries))
		for i := range d.entries {
			d.index[d.entries[i].hash] = i
		}
	}
	if i, ok := d.index[hash]; ok {
		return i
	}
	return -1
}

func (d *Dict) find(hash string) *entry {
	if i := d.position(hash); i >= 0 {
		return &d.entries[i]
	}
	return nil
}

// put sets an entry, or removes it if its value is nil, and keeps no journal.
// It returns the number of entries that had to move.
func (d *Dict) put(e entry) (moved int) {
	i := d.position(e.hash)
	d.version++
	switch {
	case e.value == nil && i < 0:
	case e.value == nil:
		d.entries = slices.Delete(d.entries, i, i+1)
		delete(d.index, e.hash)
		if d.index != nil {
			for j := i; j < len(d.entries); j++ {
				d.index[d.entries[j].hash] = j
			}
		}
		return len(d.entries) - i
	case i >= 0:
		d.entries[i].value, d.entries[i].written = e.value, e.written
	default:
		if d.index != nil {
			d.index[e.hash] = len(d.entries)
		}
		if d.entries == nil {
			d.entries = make([]entry, 0, 2)
		}
		d.entries = append(d.entries, e)
	}
	return 0
}

// write is put with a journal and a budget.
func (in *Interp) write(d *Dict, e entry) {
	if d.born < in.fence {
		in.record(location{d, e.hash})
	}
	// A view should follow its dict, which a snapshot cannot.
	for ; d.views != nil; d.views = d.views.earlierView {
		d.views.items, d.views.rest = nil, in.Unknown("a view of a dict that has changed since")
		d.views.rest.Holds = []Value{d}
	}
	before := len(d.entries)
	if moved := d.put(e); moved > 0 {
		in.Work(moved / 4)
	} else if len(d.entries) > before {
		in.Spend(objectSize)
	}
}

// widen lets the dict have further keys, with values that rest holds.
func (in *Interp) widen(d *Dict, rest *Unknown) {
	if d.born < in.fence {
		in.record(location{d, restKey})
	}
	if d.rest != nil {
		rest = d.rest.derive(rest)
	}
	d.rest = rest
}

// overwriteAny records that any key which starts with prefix may have been set to v.
func (in *Interp) overwriteAny(d *Dict, prefix string, v *Unknown) {
	// globals()[name] = value is how code publishes new names, not how it changes old ones.
	if !d.namespace {
		in.Work(len(d.entries))
		for _, e := range d.entries {
			if strings.HasPrefix(e.hash, prefix) {
				either := v.derive(e.value)
				either.absent = e.mayBeAbsent()
				in.write(d, entry{hash: e.hash, key: e.key, value: either})
			}
		}
	}
	in.widen(d, v)
}

// SetWritten is d[key] = v, for a value that is written at a place.
func (in *Interp) SetWritten(d *Dict, key, v Value, written Place) { in.dictSet(d, key, v, written) }

// dictSet is d[key] = v.
func (in *Interp) dictSet(d *Dict, key, v Value, written Place) {
	if s, ok := key.(Str); ok && !strings.HasPrefix(string(s), "\x00") {
		in.write(d, entry{hash: string(s), value: v, written: written})
		return
	}
	hash, unknown := in.hash(key)
	if unknown != nil {
		in.overwriteAny(d, unknown.prefix, unknown.derive(key, v))
		return
	}
	in.write(d, entry{hash: hash, key: key, value: v, written: written})
}

// dictGet returns d[key], or nil. If it is not known whether the key is there,
// sure is false and the value is an Unknown.
func (in *Interp) dictGet(d *Dict, key Value) (v Value, sure bool) {
	hash, unknown := in.hash(key)
	if unknown != nil {
		if len(d.entries) == 0 && d.rest == nil {
			return nil, true
		}
		return unknown.derive(d), false
	}
	if e := d.find(hash); e != nil {
		return present(e.value), !e.mayBeAbsent()
	}
	if d.rest != nil {
		return d.rest.derive(), false
	}
	return nil, true
}

// dictUpdate is d.update(from) for a mapping.
func (in *Interp) dictUpdate(d *Dict, from Value) {
	entries, rest := in.Entries(from)
	if rest != nil {
		in.overwriteAny(d, "", rest)
	}
	for _, e := range entries {
		if u, ok := e.Value.(*Unknown); ok && u.absent {
			if old, sure := in.dictGet(d, e.Key); old != nil && sure {
				e.Value = u.derive(old)
			}
		}
		in.dictSet(d, e.Key, e.Value, e.Written)
	}
}

// CopyDict returns a new dict with the entries of a mapping.
func (in *Interp) CopyDict(from Value) *Dict {
	d := in.NewDict()
	if source, ok := from.(*Dict); ok {
		in.Spend(len(source.entries) * objectSize)
		d.entries, d.rest, d.unordered = slices.Clone(source.entries), source.rest, source.unordered
		return d
	}
	in.dictUpdate(d, from)
	return d
}

// Entries is Items for a mapping. An entry that may be absent has an Unknown value.
func (in *Interp) Entries(v Value) (entries []Entry, rest *Unknown) {
	v, mark := unmark(v)
	switch d := underlying(v).(type) {
	case *Dict:
		in.Work(len(d.entries))
		entries, rest = d.Entries(), d.rest
	case *Unknown:
		if choice := in.joinChoices(d); choice != nil {
			return choice.Entries(), choice.rest
		}
		return nil, d.derive()
	default:
		keys := in.FindAttr(v, "keys")
		if keys == nil {
			in.Raise("TypeError", "'%s' object is not a mapping", typeName(v))
		}
		var items []Value
		items, rest = in.Items(in.Call(keys))
		for _, key := range items {
			entries = append(entries, Entry{Key: key, Value: in.Item(v, key)})
		}
	}
	for i := range entries {
		entries[i].Value = Mark(entries[i].Value, mark)
	}
	return entries, rest
}

// Keywords returns the entries of a mapping whose keys are strings, as
// arguments. They must not be changed.
func (in *Interp) Keywords(mapping Value) (keywords []Keyword, rest *Unknown) {
	d, plain := mapping.(*Dict)
	if plain && in.converted.dict == d && in.converted.version == d.version {
		return in.converted.keywords, d.rest
	}
	if !plain {
		d = in.CopyDict(mapping)
	}
	in.Work(len(d.entries))
	keywords = make([]Keyword, 0, len(d.entries))
	for i := range d.entries {
		if e := &d.entries[i]; !strings.HasPrefix(e.hash, "\x00") {
			keywords = append(keywords, Keyword{e.hash, e.value, e.written, e.written})
		}
	}
	// The same defaults tend to be asked for again and again.
	in.converted = converted{d, d.version, slices.Clip(keywords)}
	return in.converted.keywords, d.rest
}

// converted is the latest result of Keywords.
type converted struct {
	dict     *Dict
	version  uint32
	keywords []Keyword
}

// view lists something for each entry, as far as the entries are surely there.
func (in *Interp) view(d *Dict, pick func(*entry) Value) (items []Value, rest *Unknown) {
	in.Spend(len(d.entries) * valueSize)
	items = make([]Value, 0, len(d.entries))
	for i := range d.entries {
		if e := &d.entries[i]; e.mayBeAbsent() {
			return items, e.value.(*Unknown).derive(d)
		}
		items = append(items, pick(&d.entries[i]))
	}
	return items, d.rest
}

// hash returns the key under which v is stored, or the part of v that is unknown.
func (in *Interp) hash(v Value) (string, *Unknown) {
	switch v := in.read(v).(type) {
	case Str:
		in.Work(len(v) >> 10)
		if strings.HasPrefix(string(v), "\x00") {
			return "\x00s" + string(v), nil
		}
		return string(v), nil
	case Bytes:
		return "\x00b" + string(v), nil
	case Bool, Int:
		n, _ := asInt(v)
		return "\x00i" + strconv.FormatInt(n, 10), nil
	case Float:
		if f := float64(v); f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			return in.hash(Int(f))
		}
		return fmt.Sprint("\x00f", v), nil
	case Singleton, Range:
		return fmt.Sprint("\x00c", v), nil
	case *Tuple:
		return in.hashAll("\x00t", v.Items, false)
	case *Set:
		if items, rest := v.Items(); rest != nil {
			return "", rest
		} else if v.frozen {
			return in.hashAll("\x00z", items, true)
		}
	case *Unknown:
		if v.hashOf != "" {
			return v.hashOf, nil
		}
		return "", v
	case *Object:
		if method := in.special(v, "__hash__"); method != nil && method != Value(None) {
			return in.hash(in.call(method, v, &Args{Place: in.Here()}))
		} else if method == nil {
			if inner := underlying(v); inner != Value(v) {
				return in.hash(inner)
			}
			return fmt.Sprintf("\x00p%p", v), nil
		}
	case *List, *Dict:
	default:
		return fmt.Sprintf("\x00p%p", v), nil
	}
	in.Raise("TypeError", "unhashable type: '%s'", typeName(v))
	return "", nil
}

func (in *Interp) hashAll(tag string, items []Value, unordered bool) (string, *Unknown) {
	in.descend()
	defer func() { in.nesting-- }()
	parts := make([]string, len(items))
	for i, item := range items {
		hash, unknown := in.hash(item)
		if unknown != nil {
			return "", unknown.derive()
		}
		in.Spend(len(hash) + valueSize)
		parts[i] = strconv.Itoa(len(hash)) + ":" + hash
	}
	if unordered {
		slices.Sort(parts)
	}
	return tag + strings.Join(parts, ""), nil
}
