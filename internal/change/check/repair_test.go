package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dagwright/internal/source"
)

// replacing is a rule that turns one word into another, to try the machinery with fixes that no real rule would make.
func replacing(old, replacement string) *Rule {
	return &Rule{Name: old, Severity: Error, find: func(p *pass) {
		for _, f := range p.modules() {
			at, module := f.site, f.tree
			if i := strings.Index(module.File.Text, old); i >= 0 {
				span := source.Span{Start: i, End: i + len(old)}
				at.Place = placeIn(at.File, module, span)
				p.report(at, "old").fix("Replace it", func(e *editor) { e.replace(at.File, span, replacement) })
			}
		}
	}}
}

func TestRepairKeepsOnlyHarmlessFixes(t *testing.T) {
	const text = "\ufefffrom airflow import DAG\r\nfrom airflow.operators.empty import EmptyOperator as E\r\nfrom ids import LAST\r\n" +
		"with DAG('d', tags=['one']):\r\n    E(task_id='a') >> E(task_id=LAST)\r\n"
	for name, c := range map[string]struct {
		rules         []*Rule
		want, refusal string
	}{
		"in rounds":      {[]*Rule{replacing("one", "two"), replacing("two", "three")}, strings.Replace(text, "one", "three", 1), ""},
		"overlapping":    {[]*Rule{replacing("one", "two"), replacing("'one'", "")}, strings.Replace(text, "one", "two", 1), ""},
		"bad syntax":     {[]*Rule{replacing("'one'", "(")}, "", "valid Python"},
		"does not load":  {[]*Rule{replacing("'one'", "nothing")}, "", "would not load"},
		"loses an edge":  {[]*Rule{replacing(" >> ", ", ")}, "", "tasks and edges"},
		"through a name": {[]*Rule{replacing("last", "final")}, "", "tasks and edges"},
	} {
		t.Run(name, func(t *testing.T) {
			dags := t.TempDir()
			for file, content := range map[string]string{"d.py": text, "ids.py": "LAST = 'last'\n"} {
				if err := os.WriteFile(filepath.Join(dags, file), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			repaired, err := Repair(t.Context(), Request{Paths: []string{dags}, Base: dags, Config: Config{rules: c.rules}}, false)
			if err != nil {
				t.Fatal(err)
			}
			var got, refusal string
			for _, change := range repaired.Changes {
				got += string(change.New)
			}
			for _, u := range repaired.Unchecked {
				refusal += u.Reason
			}
			if got != c.want || !strings.Contains(refusal, c.refusal) || len(repaired.Findings) != min(1, len(c.refusal)) {
				t.Errorf("wrote %q, refused with %q, and left %v", got, refusal, repaired.Findings)
			}
		})
	}
}
