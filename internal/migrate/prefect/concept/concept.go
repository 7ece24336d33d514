// Package concept answers "what does this Airflow thing become in Prefect?".
//
// The knowledge is the YAML under knowledge/. A look-up matches whole names
// only, in any letter case, so a miss gives near names and never a wrong entry.
// A class of the catalog with no entry of its own gets its family's advice.
//
// CI imports every example on Prefect, and runs those that have no needs key.
package concept

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"dagwright/internal/catalog"
)

// The values of Entry.Source. The words are those of airflow-unfactor.
const (
	Specific = "colin"    // written for this very name
	ByFamily = "fallback" // advice for the family that the class belongs to
)

// Entry is the answer to a look-up.
type Entry struct {
	Type    string   `json:"concept_type"` // operator, pattern, connection or concept
	Airflow string   `json:"airflow"`
	Prefect string   `json:"prefect_equivalent"`
	Rules   []string `json:"translation_rules"`
	// Source is colin if the entry was written for this name (the word is kept for airflow-unfactor's clients), or fallback if
	// it is advice for the class's family.
	Source  string   `json:"source"`
	Example string   `json:"example"`
	Package string   `json:"prefect_package,omitempty"`
	Family  string   `json:"family,omitempty"`
	Related []string `json:"related_concepts,omitempty"`
}

// record is an item of a knowledge file.
type record struct {
	Names   []string // the first is the entry's own
	Aliases []string // other words that lead here
	Type    string
	Prefect string
	Package string
	Rules   []string
	Related []string
	// Example ends with a flow. The tests on real Prefect import it, and call
	// it unless Needs names something that they lack.
	Example string
	Needs   string

	// A family holds the classes of these kinds, with these bases, or under
	// these providers, and borrows the example of the entry that it is Like.
	Kinds   []catalog.Kind
	Bases   []string
	Modules []string
	Like    string
}

//go:embed knowledge/*.yaml
var files embed.FS

type knowledge struct {
	entries, families []*record
	byKey             map[string]*record
}

// load panics on a fault in the embedded files, which any test would show.
var load = sync.OnceValue(func() *knowledge {
	k := &knowledge{byKey: map[string]*record{}}
	names, _ := fs.Glob(files, "knowledge/*.yaml")
	for _, name := range names {
		data, _ := files.ReadFile(name)
		var records []*record
		if err := yaml.Load(data, &records, yaml.WithKnownFields()); err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		for _, r := range records {
			k.add(r)
		}
	}
	return k
})

func (k *knowledge) add(r *record) {
	if r.Like != "" {
		k.families = append(k.families, r)
		return
	}
	k.entries = append(k.entries, r)
	for _, name := range slices.Concat(r.Names, r.Aliases) {
		if other := k.byKey[key(name)]; other != nil && other != r {
			panic(fmt.Sprintf("%q leads to both %s and %s", name, other.Names[0], r.Names[0]))
		}
		k.byKey[key(name)] = r
	}
}

var classesByKey = sync.OnceValue(func() map[string]*catalog.Class {
	classes := map[string]*catalog.Class{}
	for name, class := range catalog.All() {
		if decorator, ok := strings.CutPrefix(name, "@"); ok {
			name = "task." + decorator
		}
		classes[key(name)] = class
	}
	return classes
})

// key reduces a name, as it may be copied from code or typed, to what matters.
func key(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), "(")
	return strings.Trim(strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-@{}`'\" \t\r\n", r) {
			return -1
		}
		return r
	}, name), ".")
}

// Lookup finds the entry for a class, decorator, argument, template variable,
// connection type or idea: bare, as a dotted path, or as an import line.
func Lookup(query string) (Entry, bool) {
	if words := strings.Fields(query); len(words) == 4 && words[0] == "from" && words[2] == "import" {
		query = words[1] + "." + words[3]
	}
	k, name := load(), key(query)
	if entry, ok := k.find(name); ok {
		return entry, true
	}
	// A connection's type is the name of its hook: redis for RedisHook.
	if entry, ok := k.find(name + "hook"); ok && name != "" {
		return entry, true
	}
	head, _, _ := strings.Cut(name, ".")
	switch head {
	case "params", "var", "macros":
		return k.find(strings.Replace(head, "var", "variable", 1))
	case "airflow", "triggerrule":
	default:
		return Entry{}, false
	}
	for rest, more := name, true; more; {
		if _, rest, more = strings.Cut(rest, "."); more {
			if entry, ok := k.find(rest); ok {
				return entry, true
			}
		}
	}
	return k.byProvider(strings.TrimSpace(query))
}

func (k *knowledge) find(name string) (Entry, bool) {
	if r := k.byKey[name]; r != nil {
		return r.entry(name), true
	}
	class := classesByKey()[name]
	if class == nil {
		return Entry{}, false
	}
	if r := k.byKey[key(class.Name)]; r != nil {
		return r.entry(key(class.Name)), true
	}
	return k.byFamily(class)
}

// byProvider places a class that the catalog lacks by its path and its ending.
func (k *knowledge) byProvider(path string) (Entry, bool) {
	dot := strings.LastIndexByte(path, '.')
	for _, kind := range []catalog.Kind{catalog.Operator, catalog.Sensor, catalog.Hook, catalog.Notifier} {
		if lower := strings.ToLower(path); strings.HasPrefix(lower, "airflow.providers.") && strings.HasSuffix(lower, string(kind)) {
			return k.byFamily(&catalog.Class{Name: path[dot+1:], Module: strings.ToLower(path[:dot]), Kind: kind})
		}
	}
	return Entry{}, false
}

func (k *knowledge) byFamily(class *catalog.Class) (Entry, bool) {
	inProvider := func(provider string) bool {
		return strings.HasPrefix(class.Module+".", "airflow.providers."+provider+".")
	}
	for _, family := range k.families {
		if !slices.Contains(family.Kinds, class.Kind) && !slices.ContainsFunc(family.Bases, class.Bases.Has) && !slices.ContainsFunc(family.Modules, inProvider) {
			continue
		}
		like := k.byKey[key(family.Like)]
		entry := Entry{
			Type: "operator", Airflow: class.Name, Prefect: family.Prefect, Rules: family.Rules, Source: ByFamily,
			Example: like.Example, Package: like.Package, Family: family.Names[0], Related: []string{family.Like},
		}
		switch class.Kind {
		case catalog.Operator:
		case catalog.Sensor:
			if family.Like != "sensor" {
				entry.Related = append(entry.Related, "sensor")
			}
		case catalog.Hook:
			entry.Type = "connection"
		default:
			entry.Type = like.Type
		}
		return entry, true
	}
	return Entry{}, false
}

// entry is headed by the name that was asked for, if that is one of its own.
func (r *record) entry(asked string) Entry {
	name := r.Names[max(0, slices.IndexFunc(r.Names, func(name string) bool { return key(name) == asked }))]
	return Entry{
		Type: r.Type, Airflow: name, Prefect: r.Prefect, Rules: r.Rules, Source: Specific,
		Example: r.Example, Package: r.Package, Related: r.Related,
	}
}
