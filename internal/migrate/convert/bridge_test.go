package convert

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dagwright/internal/reader"
	"dagwright/internal/repo"
	"dagwright/internal/repo/repotest"
	"dagwright/internal/source"
)

const hiveImports = "from airflow.providers.apache.hive.operators.hive import HiveOperator\nfrom airflow.providers.apache.hive.hooks.hive import HiveCliHook\n"

func bridgedTasks(flow *Flow) (tasks []string) {
	for _, b := range flow.Bridged {
		if b.CallbacksOnly {
			b.TaskID = "callbacks of " + b.TaskID
		}
		tasks = append(tasks, strings.TrimSpace(b.TaskID))
	}
	return tasks
}

func TestWhatAirflowsOwnCodeCanDoIsBridged(t *testing.T) {
	const alert = "def alert(context): HiveCliHook()\n"
	const trigger = "from airflow.operators.trigger_dagrun import TriggerDagRunOperator\n"
	for source, want := range map[string]string{
		"HiveOperator(task_id='t', hql='')":                                                                   "t",
		"HiveOperator.partial(task_id='t').expand(hql=['a'])":                                                 "t",
		"from acme.operators import JobOperator\nJobOperator(task_id='t')":                                    "t",
		"@task.pyspark\ndef t(): pass\nt()":                                                                   "t",
		"def load(): HiveCliHook().run_cli('')\n@task\ndef t(): load()\nt()":                                  "t",
		"@task\ndef t(**context): context['conf'].get('core', 'x')\nt()":                                      "t",
		"BashOperator(task_id='t', bash_command='echo {{ macros.hive.max_partition() }}')":                    "t",
		"class Own(BaseOperator):\n    def execute(self, context): self.defer()\nOwn(task_id='t')":            "t",
		"class Own(BashOperator):\n    def get_env(self, context): pass\nOwn(task_id='t', bash_command='ls')": "t",

		alert + "BashOperator(task_id='t', bash_command='ls', on_failure_callback=alert)":                     "callbacks of t",
		alert + "BashOperator(task_id='t', bash_command='ls', default_args={'on_failure_callback': alert})":   "callbacks of t",
		alert + trigger + "TriggerDagRunOperator(task_id='t', trigger_dag_id='e', on_failure_callback=alert)": "callbacks of t",
		"from airflow.utils.helpers import chunks\nif chunks: pass":                                           "other",

		"HiveOperator(task_id='t', hql='', run_as_user='etl')":                                           "t, manual t argument run_as_user",
		"BashOperator(task_id='t', bash_command='ls', apend_env=True)":                                   "manual t argument BashOperator.apend_env",
		"HiveOperator(task_id='t', hql='absent.hql')":                                                    "t, manual t file template",
		"from airflow.models import DagModel\n@task\ndef t(): DagModel.get_dagmodel('d')\nt()":           "manual t airflow-api DagModel",
		trigger + "TriggerDagRunOperator(task_id='t', trigger_dag_id='e', fail_when_dag_is_paused=True)": "manual t argument TriggerDagRunOperator.fail_when_dag_is_paused",
	} {
		flow := plan(t, 2, "dags/d.py", inDAG(hiveImports+source+"\nBashOperator(task_id='other', bash_command='true')")).Flows[0]
		got := bridgedTasks(flow)
		for _, step := range manualSteps(flow) {
			got = append(got, "manual "+step)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\ngot %q, want %q", source, got, want)
		}
	}
}

func TestADAGsOwnCallbackIsBridgedAlone(t *testing.T) {
	source := strings.Replace(inDAG("BashOperator(task_id='t', bash_command='ls')"), "schedule=None", "schedule=None, on_failure_callback=lambda c: HiveCliHook()", 1)
	project := plan(t, 2, "dags/d.py", hiveImports+source)
	expectText(t, project, "d.py", `dag.bridge("HiveCliHook has no translation", callbacks_of=[None])`, "!tasks=", "!.manual(")
}

func TestTheBridgeHasTheOriginalsWithoutTheirSecrets(t *testing.T) {
	project := plan(t, 2, "dags/d.py", inDAG(hiveImports+"import yaml\nfrom lib import TOKEN\nHiveOperator(task_id='t', hql='load.hql', hive_cli_conn_id='lake')"),
		"dags/lib.py", `TOKEN = "Vx81kQp2zzAA"`+"\n", "dags/load.hql", "SELECT '{{ var.value.region }}'", "dags/free.py", strings.Replace(inDAG("pass"), `"d"`, `"free"`, 1))
	originals := slices.DeleteFunc(project.Paths(), func(name string) bool { return !strings.HasPrefix(name, bridgeOriginals) })
	if diff := cmp.Diff([]string{"bridge/original/d.py", "bridge/original/lib.py", "bridge/original/load.hql"}, originals); diff != "" {
		t.Error(diff)
	}
	expectText(t, project, "bridge/original/d.py", "from airflow import DAG", "!flowsteps")
	expectText(t, project, "bridge/original/lib.py", "from flowbridge import secret", `TOKEN = secret("lib-token")`)
	flow := project.Flows[0]
	if got := slices.Concat(project.bridge.Packages, flow.Connections, flow.Variables); !slices.Equal(got, []string{"apache-airflow-providers-apache-hive", "pyyaml", "lake", "region"}) {
		t.Errorf("needs: %q", got)
	}
}

func TestAProjectWithNothingBridgedHasNoBridge(t *testing.T) {
	for _, name := range plan(t, 2, "dags/d.py", inDAG("BashOperator(task_id='t', bash_command='ls', trigger_rule='all_done')")).Paths() {
		if strings.Contains(name, "bridge") {
			t.Errorf("it has %s", name)
		}
	}
}

func TestAQueryIsBridgedIfItsDatabaseHasNoTranslation(t *testing.T) {
	const imports = "from airflow.providers.common.sql.operators.sql import SQLCheckOperator, SQLExecuteQueryOperator\n"
	for _, c := range []struct{ class, id, given, want string }{
		{"SQLExecuteQueryOperator", "dwh_MSSQL", "", "bridged microsoft-mssql"},
		{"SQLExecuteQueryOperator", "dwh", "trino://me:Vx81kQp2zzAA@db", "bridged trino"},
		{"SQLExecuteQueryOperator", "dwh", `{"conn_type": "acme"}`, "bridged"},
		{"SQLExecuteQueryOperator", "old_redshift", "postgresql://", ""},
		{"SQLExecuteQueryOperator", "sales_postgres", "", ""},
		{"SQLExecuteQueryOperator", "dwh", "", "review"},
		{"SQLCheckOperator", "sales_postgres", "", "bridged postgres"},
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, "d.py"), []byte(imports+inDAG(c.class+"(task_id='t', sql='', conn_id='"+c.id+"')")), 0o666); err != nil {
			t.Fatal(err)
		}
		options := reader.Options{Airflow: 2, Env: map[string]string{"AIRFLOW_CONN_" + strings.ToUpper(c.id): c.given}}
		result, err := reader.Read(t.Context(), repotest.Open(t, root, repo.Options{Root: root}), options)
		if err != nil {
			t.Fatal(err)
		}
		project, err := Plan(t.Context(), result)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		if project.Flows[0].IsBridged("t") {
			got = append(got, "bridged")
		}
		for _, name := range project.bridge.Packages {
			if name = strings.TrimPrefix(name, "apache-airflow-providers-"); name != "common-sql" {
				got = append(got, name)
			}
		}
		if slices.Contains(project.Flows[0].Setup, databaseStep(c.id)) {
			got = append(got, "review")
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestTheBridgeGetsProvidersThatCanImportTheOriginals(t *testing.T) {
	const imports = "from airflow.providers.http.operators.http import SimpleHttpOperator\nfrom airflow.operators.postgres_operator import PostgresOperator\n" +
		"from airflow.providers.ssh.operators.ssh import SSHOperator\nfrom airflow.providers.sqlite.operators.sqlite import SqliteOperator\n"
	project := plan(t, 2, "dags/d.py", imports+inDAG("SSHOperator(task_id='t', command='ls')"), "requirements.txt", "apache-airflow-providers-sqlite==3.9.1\n")
	out := t.TempDir()
	for _, written := range []*Project{project, plan(t, 2, "dags/e.py", hiveImports+strings.Replace(inDAG("HiveOperator(task_id='t', hql='')"), `"d"`, `"e"`, 1))} {
		if err := source.WriteOutput(t.Context(), out, false, func(out *source.Output) error { _, err := written.Write(out); return err }); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(filepath.Join(out, bridgeProject))
	const dates = `]` + "\n" + `"apache-airflow-providers-http" = "2024-10-20"` + "\n" + `"apache-airflow-providers-postgres" = "2024-10-20"` + "\n"
	if !strings.HasSuffix(string(text), dates) || !strings.Contains(string(text), `sqlite==3.9.1"`) || !strings.Contains(string(text), `hive"`) {
		t.Errorf("%s", text)
	}
}
