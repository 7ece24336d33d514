package convert

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dagwright/internal/catalog"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
	"dagwright/internal/repo/repotest"
)

const preamble = `import os
import time
from datetime import datetime, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.models import BaseOperator, Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

`

// inDAG returns a DAG file with these lines in its with block.
func inDAG(lines string) string {
	return preamble + "with DAG(\"d\", schedule=None) as dag:\n    " + strings.ReplaceAll(lines, "\n", "\n    ") + "\n"
}

// plan converts the dags folder of a repository, given as names and contents in turn.
func plan(t *testing.T, airflow catalog.Version, files ...string) *Project {
	t.Helper()
	root := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		name := filepath.Join(root, pair[0])
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(pair[1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	result, err := reader.Read(t.Context(), repotest.Open(t, filepath.Join(root, "dags"), repo.Options{Root: root}), reader.Options{Airflow: airflow})
	if err != nil {
		t.Fatal(err)
	}
	project, err := Plan(t.Context(), result)
	if err != nil || len(project.Flows) == 0 {
		t.Fatalf("no flows: %v %v", err, result.Unknowns)
	}
	for name, file := range project.Files {
		if _, err := syntax.ParseBytes(name, file.Data); err != nil && strings.HasSuffix(name, ".py") {
			t.Errorf("%s does not compile: %v\n%s", name, err, file.Data)
		}
	}
	return project
}

func manualSteps(flow *Flow) (steps []string) {
	for _, step := range flow.Manual {
		steps = append(steps, strings.TrimSpace(step.TaskID+" "+string(step.Kind)+" "+step.Subject))
	}
	return steps
}

func expectText(t *testing.T, project *Project, name string, wanted ...string) {
	t.Helper()
	text := string(project.Files[name].Data)
	for _, want := range wanted {
		if unwanted, negated := strings.CutPrefix(want, "!"); strings.Contains(text, unwanted) == negated {
			t.Errorf("%s should match %q:\n%s", name, want, text)
		}
	}
}

func TestWhatCannotBeKeptIsAManualStepOfTheTaskThatReachesIt(t *testing.T) {
	const other = "\nBashOperator(task_id='other', bash_command='true')"
	for source, want := range map[string]string{
		"BashOperator(task_id='t', bash_command='true', default_args={'run_as_user': 'etl'})":                          "t argument run_as_user",
		"BashOperator(task_id='t', bash_command='echo {{ inlet_events }}')":                                            "t context inlet_events",
		"BashOperator(task_id='t', bash_command='echo {{ ti.xcom_pull(dag_id=\"e\") }}')":                              "t argument xcom_pull.dag_id",
		"BashOperator(task_id='t', bash_command='cd /; airflow dags list')":                                            "t airflow-api airflow command",
		"BashOperator(task_id='t', bash_command='absent.sh')":                                                          "t file template",
		"def inner(c): c['dag_run'].set_state('x')\n@task\ndef t(**c): inner(c)\nt()":                                  "t airflow-api DagRun.set_state",
		"@task\ndef t(ti): ti.xcom_pull(task_ids='a', include_prior_dates=True)\nt()":                                  "t argument xcom_pull.include_prior_dates",
		"@task\ndef t():\n    from airflow.utils.session import create_session\n    create_session()\nt()":             "t airflow-api session.create_session",
		"@task.branch\ndef t(): pass\nt() >> BashOperator.partial(task_id='m').expand(bash_command=['true'])":          "t operator branch over mapped tasks",
		"@task\ndef t(ti):\n    pull = ti.xcom_pull\n    pull('a', 'e')\nt()":                                          "t argument xcom_pull.dag_id",
		"@task\ndef t(ti): ti.xcom_pull('a', 'd', 'k', True)\nt()":                                                     "t argument xcom_pull.include_prior_dates",
		"from airflow.models import TaskInstance\n@task\ndef t(task, ds): TaskInstance(task, ds).current_state()\nt()": "t airflow-api TaskInstance()",
		"@task\ndef t(ti, **options): ti.xcom_pull('a', **options)\nt()":                                               "t argument xcom_pull.*",
		"@task\ndef t(ti): ti.xcom_pull('a', ti.dag_id, None)\nt()":                                                    "t argument xcom_pull.key",
		"KEY = 'inlet_events'\n@task\ndef t(**k): k[KEY]\nt()":                                                         "t context inlet_events",
		"import unheard_of\nfor name in unheard_of.names():\n    BashOperator(task_id=name, bash_command='true')":      "incomplete-graph",
	} {
		flow := plan(t, 2, "dags/d.py", inDAG(source+other)).Flows[0]
		if got := slices.Compact(manualSteps(flow)); !slices.Equal(got, []string{want}) {
			t.Errorf("%s\ngot %q, want %q", source, got, want)
		}
	}
}

func TestAManualStepKeepsItsCodeAndFailsWhenReached(t *testing.T) {
	project := plan(t, 2, "dags/d.py", inDAG("from airflow.utils import db\n@task\ndef t():\n    db.resetdb()\nt() >> t()"))
	expectText(t, project, "d.py", "!import airflow", "!from airflow", `db = unconverted("airflow.utils.db")`,
		"        # TODO(migration): db.resetdb has no translation\n        db.resetdb()",
		`dag.manual(["t", "t__1"], "db.resetdb has no translation")`)
	if got := project.Flows[0].Status(); got != "1 manual step" {
		t.Errorf("one cause gives %s", got)
	}
}

func TestTheVersionIsAskedForOnlyWhereItMatters(t *testing.T) {
	for source, want := range map[string]int{
		`DAG("d", schedule="@daily"):` + "\n    BashOperator(task_id='t', bash_command='echo {{ ds }}')":           1,
		`DAG("d", schedule="@daily"):` + "\n    BashOperator(task_id='t', bash_command='echo {{ yesterday_ds }}')": 0,
		`DAG("d", schedule="@daily"):` + "\n    BashOperator(task_id='t', bash_command='make')":                    0,
		`DAG("d", schedule=None):` + "\n    BashOperator(task_id='t', bash_command='echo {{ ds }}')":               0,
		`DAG("d"):` + "\n    BashOperator(task_id='t', bash_command='make')":                                       1,
	} {
		if got := manualSteps(plan(t, 0, "dags/d.py", preamble+"with "+source+"\n").Flows[0]); len(got) != want {
			t.Errorf("%s\ngot %q, want %d", source, got, want)
		}
	}
}

func TestNamesAreReplacedWhereTheyMeanAirflows(t *testing.T) {
	project := plan(t, 2, "dags/d.py", "\ufeff"+strings.ReplaceAll(`import airflow
try:
    from airflow.sdk import task
except ImportError:
    from airflow.decorators import task
from airflow.operators import bash as shell
from shared import TaskGroup

def step(DAG, shell): return DAG, shell.BashOperator

with airflow.DAG("d", schedule=None), TaskGroup("g"):
    @task
    def t(ti): pass
    t() >> shell.BashOperator(task_id="b", bash_command="true")
`, "\n", "\r\n"), "dags/shared.py", "from airflow.utils.task_group import TaskGroup\n")
	expectText(t, project, "d.py", "!try:", "!airflow.", "!\ufeff", "from flowsteps import Pipeline, step as task\r\n",
		"return DAG, shell.BashOperator\r\n", `with Pipeline("d"`, `t() >> BashStep(task_id`)
	expectText(t, project, "shared.py", "from flowsteps import StepGroup as TaskGroup")
}

func TestEveryKindOfLocalNameHidesAirflows(t *testing.T) {
	for _, body := range []string{
		"match spec:\n        case {'bash': bash}: return bash.BashOperator",
		"match spec:\n        case [*bash]: return bash.BashOperator",
		"match spec:\n        case {**bash}: return bash.BashOperator",
		"[bash := item for item in spec]\n    return bash.BashOperator",
		"try: pass\n    except Exception as bash: return bash.BashOperator",
		"def inner[bash](): return bash.BashOperator",
	} {
		source := "from airflow.operators import bash\ndef pick(spec):\n    " + body + "\nfor n in 'ab': bash.BashOperator(task_id=n, bash_command='true')"
		expectText(t, plan(t, 2, "dags/d.py", inDAG(source)), "d.py", "return bash.BashOperator", "BashStep(task_id=n")
	}
}

func TestSecretsAreNeverCopied(t *testing.T) {
	project := plan(t, 2, "dags/d.py", inDAG(`# password=Vx81kQp2zzTT
API_TOKEN = "Vx81kQp2zzAA"
BashOperator(task_id="t", bash_command="psql postgres://etl:Vx81kQp2zzBB@db/sales -f {{ ds }}.sql ", env={"T": API_TOKEN})
FILES = [".env", "key.pem", "settings.yaml"]`),
		"dags/.env", "A=Vx81kQp2zzCC", "dags/key.pem", "Vx81kQp2zzDD", "dags/settings.yaml", "password: Vx81kQp2zzEE\n")
	for name, file := range project.Files {
		if strings.Contains(string(file.Data), "Vx81kQp2zz") {
			t.Errorf("%s holds a secret:\n%s", name, file.Data)
		}
	}
	expectText(t, project, "d.py", `API_TOKEN = secret("d-api-token")`, `.sql ".replace("<d-secret>", secret("d-secret"))`)
	var setup []string
	for _, step := range project.Flows[0].Setup {
		setup = append(setup, step.Kind+" "+step.Name)
	}
	if diff := cmp.Diff([]string{"work-pool default", "secret d-api-token", "secret d-secret", "file .env", "file key.pem"}, setup); diff != "" {
		t.Error(diff)
	}
	if got := manualSteps(project.Flows[0]); !slices.Equal(got, []string{"file settings.yaml"}) {
		t.Errorf("manual steps: %q", got)
	}
}

func TestFilesKeepTheirPlaces(t *testing.T) {
	project := plan(t, 2, "dags/team/d.py", strings.Replace(inDAG(`@task
def t():
    from tools import clean
    import yaml, unheard_of
t() >> BashOperator(task_id="b", bash_command="job.sh")`), "schedule=None", `schedule=None, template_searchpath="/opt/airflow/include"`, 1),
		"plugins/tools/clean.py", "from . import base\n", "plugins/tools/base.py", "", "plugins/tools/__init__.py", "", "plugins/unused.py", "",
		"include/job.sh", "echo {{ var.value.bucket }} {{ conn.lake.host }}")
	own := slices.DeleteFunc(project.Paths(), func(name string) bool { return strings.HasPrefix(name, "flowsteps/") })
	want := []string{
		".dockerignore", ".github/workflows/test.yml", ".gitignore", "Dockerfile", "MIGRATION.md", "README.md", "dags/team/d.py", "flowruns.py", "import_paths.py", "include/job.sh",
		"plugins/tools/__init__.py", "plugins/tools/base.py", "plugins/tools/clean.py", "prefect.yaml", "pyproject.toml", "tests/test_deployments.py",
	}
	if diff := cmp.Diff(want, own); diff != "" {
		t.Error(diff)
	}
	expectText(t, project, "dags/team/d.py", "import import_paths", `searchpath=project_path("include")`)
	flow := project.Flows[0]
	if !slices.Equal(flow.Variables, []string{"bucket"}) || !slices.Equal(flow.Connections, []string{"lake"}) ||
		!slices.Contains(flow.Packages, "pyyaml") || flow.Setup[len(flow.Setup)-1].Name != "unheard_of" {
		t.Errorf("needs: %+v", flow)
	}
}

func TestALookUpOnImportFailsTheRunUnlessItIsGuarded(t *testing.T) {
	project := plan(t, 2, "dags/d.py", inDAG(`A = Variable.get("a")
try: B = Variable.get("b")
except KeyError: B = ""
@task
def t(): Variable.get("c")
t()`))
	expectText(t, project, "d.py", `Variable.require("a")`, `Variable.get("b")`, `Variable.get("c")`)
}

func TestLineEndsChangeNothingElse(t *testing.T) {
	for _, body := range []string{"@task\ndef t():\n    return 1\nt()", "BashOperator(task_id='t', bash_command='./job')"} {
		source := `"""About."""` + "\n" + inDAG(body)
		want := string(plan(t, 2, "dags/d.py", source).Files["d.py"].Data)
		for _, end := range []string{"\r\n", "\r"} {
			got := plan(t, 2, "dags/d.py", strings.ReplaceAll(source, "\n", end)).Files["d.py"].Data
			if diff := cmp.Diff(want, strings.ReplaceAll(string(got), end, "\n")); diff != "" {
				t.Errorf("%q: %s", end, diff)
			}
		}
	}
}
