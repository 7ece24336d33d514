package check

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/golden"
	"dagwright/internal/reader"
	"dagwright/internal/repo/project"
)

// checkMarked compares a folder's findings with its "# want: RULE" marks, which are model-labelled.
// Only rules that are marked somewhere in the folder run.
func checkMarked(t *testing.T, folder string, reading reader.Options) *Report {
	mark := regexp.MustCompile(`# want: ([\w-]+)`)
	dags := filepath.Join(t.TempDir(), "dags")
	if err := os.CopyFS(dags, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	var want, rules []string
	if err := fs.WalkDir(os.DirFS(dags), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dags, name))
		for i, line := range strings.Split(string(data), "\n") {
			for _, m := range mark.FindAllStringSubmatch(line, -1) {
				want, rules = append(want, fmt.Sprintf("%s:%d %s", name, i+1, m[1])), append(rules, m[1])
			}
		}
		return err
	}); err != nil || len(want) == 0 {
		t.Fatalf("%s has no marks: %v", folder, err)
	}
	config, err := Configure(project.Config{}, Choices{Select: rules})
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), Request{Paths: []string{dags}, Base: dags, Config: config, Reading: reading, Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		got := fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule)
		if i := slices.Index(want, got); i >= 0 {
			want = slices.Delete(want, i, i+1)
		} else {
			t.Errorf("false alarm %s: %s", got, f.Message)
		}
		if f.Rule == "hardcoded-secret" && (!strings.Contains(f.Source, "***") || strings.Contains(f.Source+f.Message, "invented")) {
			t.Errorf("%s shows its secret: %s", got, f.Source)
		}
	}
	for _, missed := range want {
		t.Errorf("missed %s", missed)
	}
	return report
}

func TestMarkedFaults(t *testing.T) {
	for _, folder := range []string{"marked", "harder", "spellings", "runtime"} {
		for _, reading := range []reader.Options{{}, {Airflow: 2}, {Airflow: 3}} {
			t.Run(fmt.Sprint(folder, " ", reading.Airflow), func(t *testing.T) { checkMarked(t, filepath.Join("testdata", folder), reading) })
		}
	}
}

func TestFaultsOfOneVersion(t *testing.T) {
	checkMarked(t, "testdata/airflow2", reader.Options{Airflow: 2})
	checkMarked(t, "testdata/airflow3", reader.Options{Airflow: 3})
}

// The lists of refused cases are recorded from Airflow by testdata/values/record.py.
func TestWhatAirflowRefuses(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join("testdata", "values", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	header, cases, _ := strings.Cut(read("cases.txt"), "\n\n")
	lines, dags := slices.Collect(strings.Lines(cases)), t.TempDir()
	for i, line := range lines {
		text := header + "\n" + strings.Replace(line, `DAG("d"`, fmt.Sprintf(`DAG("d%d"`, i), 1)
		if err := os.WriteFile(filepath.Join(dags, fmt.Sprint(i, ".py")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loadRules := []string{"import-error", "unknown-argument", "bad-argument", "bad-schedule", "bad-call"}
	config, _ := Configure(project.Config{}, Choices{Select: loadRules})
	for _, version := range catalog.Versions() {
		report, err := Run(t.Context(), Request{Paths: []string{dags}, Base: dags, Config: config, Reading: reader.Options{Airflow: version}})
		if err != nil {
			t.Fatal(err)
		}
		refused, notFound := read(fmt.Sprintf("airflow%d.txt", version)), read("not_found.txt")
		for i, line := range lines {
			isError := slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.File == fmt.Sprint(i, ".py") && f.Severity == Error })
			isRefused := strings.Contains(refused, line)
			if isError != isRefused && (isError || !strings.Contains(notFound, line)) {
				t.Errorf("Airflow %d: refused is %v, but error is %v: %s", version, isRefused, isError, line)
			}
		}
	}
}

// Each rule's page is built from its example, and from what the rule really says of it.
func TestExamplesAndTheirPage(t *testing.T) {
	page := golden.Page("Rules", "[Checking DAGs](review.md#check) says how to run, choose and suppress them. `dagwright explain RULE` prints the same.")
	page.WriteString("\n| Rule | Severity | Finds |\n|---|---|---|\n")
	for _, rule := range Rules() {
		fmt.Fprintf(page, "| [`%s`](#%[1]s) | %s | %s |\n", rule.Name, rule.Level(), rule.Summary)
	}
	for _, rule := range Rules() {
		fmt.Fprintf(page, "\n## %s\n\n%s %s\n", rule.Name, rule.Summary, rule.Why)
		for _, file := range rule.Example() {
			fmt.Fprintf(page, "\n```python\n# %s\n%s```\n", file.Name, file.Shown())
		}
		page.WriteString("\n```text\n")
		var reading reader.Options
		if rule.Upgrade {
			reading.Airflow = 3
		}
		for _, f := range checkMarked(t, filepath.Join("dags", rule.Name), reading).Findings {
			fmt.Fprintf(page, "%s: %s\n", f.File, f.Message)
		}
		fmt.Fprintf(page, "```\n\n**Fix.** %s\n", rule.Fix)
	}
	golden.Check(t, "../../../docs/rules.md", page.String())
}
