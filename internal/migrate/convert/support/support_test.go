package support

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dagwright/internal/catalog"
)

func TestEveryRowIsWholeAndNamesASymbol(t *testing.T) {
	names, _ := fs.Glob(files, "names/*.tsv")
	for _, name := range names {
		data, _ := files.ReadFile(name)
		for line := range strings.Lines(string(data)) {
			if line[0] != '#' && strings.Count(strings.TrimSpace(line), "\t") != 3 {
				t.Errorf("%s: %q does not have four columns", name, line)
			}
		}
	}
	seen := map[string]bool{}
	for _, row := range Translations() {
		if row.Symbol() == nil {
			t.Errorf("%s is not defined", row.New)
		}
		for _, old := range row.Old {
			if seen[old] {
				t.Errorf("%s is in two rows", old)
			}
			seen[old] = true
		}
	}
}

func TestArgumentsComeFromThePythonSource(t *testing.T) {
	bash := Translate("airflow.decorators.task.bash").Symbol().Class()
	for name, want := range map[string]Treatment{
		"append_env": Translated, "op_args": Translated, "retries": Translated,
		"doc_md": Ignored, "run_as_user": Fixed, "resources": Untranslated,
	} {
		if got, _ := bash.Argument(name); got != want {
			t.Errorf("%s: treatment %d, want %d", name, got, want)
		}
	}
}

func TestOnlyTheModulesNeededAreCopied(t *testing.T) {
	copied, imports := Files([]string{"bash"})
	if copied["flowsteps/sensors.py"] == nil || copied["flowsteps/links.py"] != nil || copied["flowsteps/alerts.py"] != nil {
		t.Errorf("bash brings %d files, and the wrong ones", len(copied))
	}
	for name := range modules() {
		_, all := Files([]string{name})
		imports = append(imports, all...)
	}
	if i := slices.IndexFunc(imports, func(dotted string) bool { return strings.HasPrefix(dotted, "airflow") }); i >= 0 {
		t.Errorf("the support package imports %s", imports[i])
	}
}

// The catalog is recorded from installed providers, the newest among them.
func TestStepsRenderWhatTodaysProvidersRender(t *testing.T) {
	// A constructor keeps these arguments under another name.
	keptAs := map[string]string{
		"PostgresOperator.postgres_conn_id": "conn_id", "TriggerDagRunOperator.execution_date": "logical_date",
		"GKEDeleteClusterOperator.name": "cluster_name", "KubernetesPodOperator.configmaps": "env_from", "GKEStartPodOperator.configmaps": "env_from",
	}
	for _, row := range Translations() {
		step := row.Symbol().Class()
		for _, class := range catalog.Named(row.Old[0]) {
			if step == nil || !class.IsTask() {
				continue
			}
			for name := range class.Templated.All() {
				field := cmp.Or(keptAs[class.Name+"."+name], name)
				if treatment, _ := step.Argument(name); treatment == Translated && !slices.Contains(step.List("template_fields"), field) {
					t.Errorf("%s renders %s, and %s does not", class.Name, name, row.New)
				}
			}
		}
	}
}

func TestNothingPrivateIsTakenFromPrefect(t *testing.T) {
	private := regexp.MustCompile(`(?m)\bprefect(\.\w+)*\._[a-z]\w*|^\s*from prefect\S* import (\([^)]*|.*)\b_[a-z]\w*`)
	for name, parsed := range modules() {
		if found := private.Find(parsed().text); found != nil {
			t.Errorf("%s uses %s, which any release may remove", name, found)
		}
	}
}
