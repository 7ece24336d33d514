package resolve

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dagwright/internal/python/syntax"
	"dagwright/internal/source"
)

var python = flag.String("python", "", "compare with this CPython")

func parse(t *testing.T, text string) *Module {
	t.Helper()
	tree, err := syntax.Parse(source.NewFile("", text))
	if err != nil {
		t.Fatal(err)
	}
	return Of(tree)
}

// path spells a scope as testdata/oracle.py does.
func path(s *Scope) string {
	var parts []string
	for ; s.Parent != nil; s = s.Parent {
		switch n := s.Node.(type) {
		case *syntax.FunctionDef:
			parts = append(parts, n.Name)
		case *syntax.ClassDef:
			parts = append(parts, n.Name)
		case *syntax.Lambda:
			parts = append(parts, "lambda")
		case syntax.Expr:
			parts = append(parts, "genexpr")
		}
	}
	slices.Reverse(parts)
	return "/" + strings.Join(parts, "/")
}

func owner(b *Binding) string {
	if b == nil {
		return "/"
	} else if _, isTypeParams := b.Scope.Node.(*syntax.TypeParam); isTypeParams {
		return path(b.Scope) + "[]"
	}
	return path(b.Scope)
}

func facts(t *testing.T, m *Module) []string {
	var all []string
	for _, s := range m.scopes {
		for name, b := range s.Variables {
			if name != "*" && !strings.HasSuffix(name, "__") && !strings.HasPrefix(b.Import, "__future__") {
				all = append(all, owner(b)+" binds "+name)
			}
		}
	}
	// A second walk tells in which scope each use stands.
	b := &builder{Module: &Module{Top: &Scope{Node: m.Tree}, bindings: map[syntax.Node]*Binding{}, scopes: map[syntax.Node]*Scope{}}}
	b.names = make([]boundName, m.Tree.NameCount)
	b.scope, b.visitor = b.Top, b.visit
	b.visit(m.Tree)
	for _, u := range b.uses {
		scope, variable := m.scopes[u.scope.Node], m.Binding(u.name)
		_, inAssignment := Enclosing[*syntax.AnnAssign](m, u.name)
		if u.name.Ctx != syntax.Load || strings.HasSuffix(u.name.ID, "__") || inAssignment && m.InAnnotation(u.name) {
			continue
		}
		if _, isClass := scope.Node.(*syntax.ClassDef); isClass { // which of two it reads is no fact of the table
			variable = scope.Lookup(u.name.ID)
		} else if variable != nil && !slices.Contains(variable.Uses, u.name) {
			t.Errorf("%s is not among its variable's uses", u.name.ID)
		}
		all = append(all, path(scope)+" reads "+scope.mangled(u.name.ID)+" of "+owner(variable))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func compareWithSymtable(t *testing.T, data []byte, err error) {
	if err != nil || len(data) == 0 {
		t.Fatal("no answers: ", err)
	}
	files, total := 0, 0
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); files++ {
		var want struct {
			Name, Source string
			Facts        []string
		}
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got := facts(t, parse(t, want.Source)); !slices.Equal(got, want.Facts) {
			t.Errorf("%s (-CPython +ours):\n%s", want.Name, cmp.Diff(want.Facts, got))
		}
		total += len(want.Facts)
	}
	t.Logf("%d facts in %d sources", total, files)
}

func TestRecordedSymbolTables(t *testing.T) {
	data, err := os.ReadFile("testdata/scopes.jsonl")
	compareWithSymtable(t, data, err)
}

func TestLiveSymbolTables(t *testing.T) {
	if *python == "" {
		t.Skip("needs -python")
	}
	cmd := exec.CommandContext(t.Context(), *python, "testdata/oracle.py", "library")
	cmd.Stderr = os.Stderr
	data, err := cmd.Output()
	compareWithSymtable(t, data, err)
}

func TestAClassReadsTheModulesVariableUntilItHasItsOwn(t *testing.T) {
	m := parse(t, "dag = 1\nclass C:\n    dag = dag\n    again = dag\n")
	if first, second := m.Binding(m.Uses[0]), m.Binding(m.Uses[1]); first.Scope != m.Top || second.Scope != m.Scope(m.Tree.Body[1]) {
		t.Errorf("they are read from %s and %s", owner(first), owner(second))
	}
}

func TestQualified(t *testing.T) {
	const imports = "import os.path, a.b as p\nfrom ..up import c\nfrom . import d\nfrom e import f as g\nshort = g.h\nloop = loop\nown = 1\n"
	for spelled, want := range map[string]string{
		"os.path.join": "os.path.join", "p.x": "a.b.x", "c": "..up.c", "d.x": ".d.x", "short.i": "e.f.h.i",
		"open": "builtins.open", "own.x": "", "loop": "", "g().x": "",
	} {
		m := parse(t, imports+spelled)
		if got := m.Qualified(m.Tree.Body[len(m.Tree.Body)-1].(*syntax.ExprStmt).Value); got != want {
			t.Errorf("%s is %q, want %q", spelled, got, want)
		}
	}
}

func TestFreeNames(t *testing.T) {
	m := parse(t, "a = b = c = d = 0\n@a\ndef f(x=b):\n    d = 1\n    return x, d, len, [c for y in x], lambda: (d, f)\n")
	var got []string
	for _, use := range m.Free(m.Tree.Body[1]) {
		got = append(got, use.ID)
	}
	if !slices.Equal(got, []string{"c", "f"}) {
		t.Errorf("got %v", got)
	}
}

func TestValuesAndParents(t *testing.T) {
	const text = "once = a.b.c\ntwice = 1\ntwice = 2\n@wrap\ndef f(x: list[T]): return once\n"
	m := parse(t, text)
	if Of(m.Tree) != m {
		t.Error("the names are not kept with the tree")
	}
	chain := m.Chain(m.Uses[0])
	if len(chain) != 3 || m.Top.Lookup("once").Value() != chain[2] || m.Top.Lookup("twice").Value() != nil {
		t.Errorf("the chain is %v", chain)
	}
	for name, annotates := range map[string]bool{"wrap": false, "T": true} {
		at := strings.Index(text, name)
		n := m.NodeAt(syntax.Span{Start: at, End: at + 1})
		if def, _ := Enclosing[*syntax.FunctionDef](m, n); syntax.LastName(n) != name || def != m.Tree.Body[3] || m.InAnnotation(n) != annotates {
			t.Errorf("%s: found %v in %v", name, n, def)
		}
	}
}
