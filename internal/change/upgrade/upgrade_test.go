package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/change/check"
	"dagwright/internal/golden"
	"dagwright/internal/reader"
	"dagwright/internal/repo/project"
	"dagwright/internal/source"
)

func request(t *testing.T, path string, reading reader.Options) check.Request {
	config, err := check.Configure(project.Config{}, check.Choices{Select: Rules()})
	if err != nil {
		t.Fatal(err)
	}
	return check.Request{Paths: []string{path}, Base: path, Config: config, Reading: reading, Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}
}

// upgradeTwice writes the upgrade of a folder, and fails if a second would change more.
func upgradeTwice(t *testing.T, folder string, reading reader.Options) *Plan {
	plan, err := Make(t.Context(), request(t, folder, reading))
	if err != nil {
		t.Fatal(err)
	}
	var files []source.Replacement
	for _, change := range plan.Changes {
		files = append(files, change.Replacement)
	}
	if err := source.ReplaceAll(t.Context(), files); err != nil {
		t.Fatal(err)
	}
	reading.Airflow = catalog.Previous
	again, err := Make(t.Context(), request(t, folder, reading))
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range again.Changes {
		t.Errorf("a second run changes:\n%s", change.Diff())
	}
	return plan
}

// The step "upgrade" of CI runs the upgraded cases on Airflow 3. This holds the edits to what was found right there.
func TestRecordedCases(t *testing.T) {
	for _, set := range []string{"single", "mixed"} {
		t.Run(set, func(t *testing.T) {
			cases, folder := "../../../e2e/upgrade/testdata/"+set, t.TempDir()
			if err := os.CopyFS(folder, os.DirFS(cases)); err != nil {
				t.Fatal(err)
			}
			plan := upgradeTwice(t, folder, reader.Options{})
			var edits strings.Builder
			for _, change := range plan.Changes {
				for line := range strings.Lines(change.Diff()) {
					if strings.HasPrefix(line, "+") {
						edits.WriteString(line)
					}
				}
			}
			golden.Check(t, "testdata/"+set+".txt", edits.String())

			answers, _ := filepath.Glob(cases + "/*.json")
			for _, answer := range answers {
				var recorded struct {
					About string `json:"manual_about"`
				}
				if data, err := os.ReadFile(answer); err != nil || json.Unmarshal(data, &recorded) != nil {
					t.Fatalf("cannot read %s", answer)
				}
				file := strings.TrimSuffix(filepath.Base(answer), ".json") + ".py"
				steps := slices.DeleteFunc(slices.Clone(plan.Manual), func(s Step) bool { return s.File != file })
				isAbout := func(s Step) bool { return regexp.MustCompile("(?i)" + recorded.About).MatchString(s.Reason) }
				if (len(steps) > 0) != (recorded.About != "") || len(steps) > 0 && !slices.ContainsFunc(steps, isAbout) {
					t.Errorf("%s has the steps %v, and should have one about %q", file, steps, recorded.About)
				}
			}
		})
	}
}

func TestWhatIsKeptAndWhatIsTold(t *testing.T) {
	const head = "from datetime import datetime\nfrom airflow import DAG\nfrom airflow.operators.python import PythonOperator\n"
	const daily = head + `dag = DAG("d", start_date=datetime(2024, 1, 1), schedule_interval="@daily")` + "\n"
	modern := strings.NewReplacer("from airflow import", "from airflow.sdk import", "_interval", "").Replace(daily)
	kept := map[string]string{"AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT": "True", "AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS": "True"}
	for name, c := range map[string]struct {
		files   map[string]string
		reading reader.Options
		// has and lacks are patterns for d.py or d.yml afterwards, and told for the steps and notes.
		has, lacks, told string
	}{
		"settings that keep the old ways": {files: map[string]string{"d.py": daily}, reading: reader.Options{Env: kept}, has: `schedule="@daily"\)`, told: `^$`},
		"settings in the repository": {
			files: map[string]string{"d.py": daily, "compose.yaml": "x:\n  AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT: 'false'\n"},
			has:   "CronDataInterval", lacks: "catchup", told: "compose.yaml sets catchup_by_default to false",
		},
		"written for 3":        {files: map[string]string{"d.py": modern}, lacks: "Timetable|catchup", told: "pass --airflow 2"},
		"said to be old":       {files: map[string]string{"d.py": modern}, reading: reader.Options{Airflow: 2}, has: `Timetable\(.*catchup=True`},
		"line ends and a mark": {files: map[string]string{"d.py": "\ufeff" + strings.ReplaceAll(daily, "\n", "\r\n")}, has: "^\ufeff(.*\r\n)+$"},
		"a comment that keeps it": {
			files: map[string]string{"d.py": daily + "# dagwright: ignore-file[changed-schedule]\n"}, lacks: "Timetable", told: "catches up was true",
		},
		"code that is not read": {
			files: map[string]string{"d.py": daily + "import house\nhouse.add_tasks(dag)\n"}, told: "unread d.py:7 not read in full",
		},
		"a helper that only calls a library": {
			files: map[string]string{"d.py": daily + "import shapes\n", "shapes.py": "# for airflow dags\nimport geojson\nBOX = geojson.load('f')\n"},
			told:  `^[^\n]*catchup=True[^\n]*$`,
		},
		"pins that Airflow 3 cannot have": {
			files: map[string]string{"d.py": daily, "requirements.txt": "pandas==1.0\nSQLAlchemy[asyncio]>=1.4,<2.0  # pyyaml==1\nrequests~=2.28\npydantic==1.10.2\n"},
			told:  `libraries requirements.txt:2 .* at least SQLAlchemy 2[\d.]+, pydantic 2[\d.]+ \[\]`,
		},
		"a library that must change with Airflow": {
			files: map[string]string{"d.py": daily + "import tables\n", "tables.py": "import os\nfrom sqlalchemy.orm import declarative_base\n"},
			told:  `libraries tables.py:2 .* sqlalchemy below 2.0.* \[d\]`,
		},
		"settings for Helm and Terraform": {
			files: map[string]string{
				"d.py": daily, "values.yaml": "env:\n  - name: AIRFLOW__CORE__ENABLE_XCOM_PICKLING\n    value: 'True'\ndefault_timezone: Asia/Tokyo\n",
				"main.tf": "options = {\n  \"scheduler.catchup_by_default\" = \"False\"\n}\n",
			},
			lacks: "catchup|Tokyo", told: "settings values.yaml:3 Airflow 3 has no enable_xcom_pickling",
		},
		"settings that disagree": {
			files: map[string]string{"d.py": daily, ".env": "AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT=False\n", "airflow.cfg": "[scheduler]\ncatchup_by_default = True\n"},
			told:  "settings airflow.cfg:2 catchup_by_default is True here, but the upgrade took False from .env",
		},
		"the database by other ways": {
			files: map[string]string{"d.py": daily + "from airflow.models import DagBag\nfrom airflow.operators.bash import BashOperator\n" +
				"def start():\n    DagBag().get_dag('other').create_dagrun()\n" +
				"BashOperator(task_id='a', bash_command='cd /tmp && airflow db clean', dag=dag)\n" +
				"BashOperator(task_id='b', bash_command='echo airflow dags are fine', dag=dag)\nURL = 'http://web/api/v1/dags'\n"},
			told: `(?s)database-access d.py:\d+ DagBag [^\n]*\ndatabase-access d.py:\d+ airflow db clean [^\n]*\nremoved-feature d.py:\d+ [^\n]*api/v1/dags[^\n]*\n$`,
		},
		"a provider that came with Airflow 2": {
			files: map[string]string{"d.py": daily + "from airflow.providers.fab.auth_manager.models import User\n"}, told: `^[^\n]*catchup=True[^\n]*$`,
		},
		"the page of a plugin's view": {
			files: map[string]string{"d.py": daily, "view.py": "# airflow dag\nimport flask\ndef show():\n    return flask.render_template('d.html')\n", "d.html": "{{ conf }}"},
			told:  `^[^\n]*catchup=True[^\n]*$`,
		},
		"options that moved or went": {
			files: map[string]string{"d.py": daily + "from airflow.configuration import conf\nA = conf.get('kubernetes', 'NAMESPACE')\nB = conf.getboolean('core', 'check_slas')\n"},
			has:   `conf.get\('kubernetes_executor', 'namespace'\)`, told: `\.changed-value d.py:\d+ Airflow 3 has no option check_slas[^\n]*\n$`,
		},
		"a dataset that its provider refuses": {
			files: map[string]string{"d.py": daily + "from airflow.datasets import Dataset\nURI = 'snowflake://orders'\nA = Dataset(URI)\n" +
				"B = [Dataset('snowflake://account/db/schema/orders/'), Dataset('x://orders'), Dataset('postgres')]\n"},
			told: `\.changed-value d.py:\d+ on Airflow 3, the provider for "snowflake://orders" refuses[^\n]*\n$`,
		},
		"a boolean that became a word": {
			files: map[string]string{"d.py": daily + "from airflow.providers.docker.operators.docker import DockerOperator\nDockerOperator(task_id='t', image='i', auto_remove=True, dag=dag)\n"},
			has:   `auto_remove=.success.`,
		},
		"a zone among merged defaults": {
			files: map[string]string{"d.py": head + "import house\ndag = DAG('d', schedule='@daily', default_args=house.ARGS | {'retries': 1})\n"},
			has:   `timezone=pendulum.instance\(house.ARGS\["start_date"\]\).timezone`,
		},
		"a mapped group that feeds a mapped task": {
			files: map[string]string{"d.py": daily + "from airflow.decorators import task, task_group\n@task\ndef f(x=1):\n    return [x]\n" +
				"@task_group\ndef g(x):\n    return f(x)\nwith dag:\n    f.expand(x=g.expand(x=f()))\n    f.expand(x=g.expand(x=[1, 2]))\n"},
			told: `\.changed-xcom-pull d.py:\d+ if the mapped group of g.f runs once[^\n]*\n$`,
		},
		"a generated DAG": {
			files: map[string]string{
				"d.py": "# airflow\nimport os, dagfactory\ndagfactory.DagFactory(os.path.join(os.path.dirname(__file__), 'd.yml')).generate_dags(globals())\n",
				"d.yml": "d:\n  default_args: {start_date: 2024-01-01}\n  schedule_interval: 0 3 * * *\n  catchup: false\n  tasks:\n    t:\n" +
					"      operator: airflow.operators.dummy.DummyOperator\n      trigger_rule: dummy\n",
			},
			has: `(?s) schedule: 0.*standard.operators.empty.EmptyOperator.*: always`, told: `^changed-schedule d.py:3 .* turn on create_cron_data_intervals in.*\n$`,
		},
		"tasks that depend on a value": {
			files: map[string]string{"d.py": daily + "import requests\nfor n in requests.get('x').json():\n    PythonOperator(task_id=n, python_callable=print, provide_context=True, dag=dag)\n"},
			lacks: "provide_context", told: "not compared in full: d.$",
		},
		"a DAG under another setting": {
			files: map[string]string{"d.py": daily + "import os\nif os.getenv('LIVE'):\n    live = DAG('live', start_date=datetime(2024, 1, 1), schedule_interval='@hourly')\n"},
			has:   `CronDataIntervalTimetable\("@hourly"|Timetable\('@hourly', timezone=.UTC.\), catchup=True`,
		},
		"an ignore file of regular expressions": {
			files: map[string]string{"d.py": daily, "old_d.py": strings.Replace(daily, `"d"`, `"old"`, 1), ".airflowignore": "^old_.*\n"},
			told:  "different .airflowignore:1 .* \\[old\\]",
		},
		"the default of a mapped pull": {
			files: map[string]string{"d.py": daily + "def pull(ti):\n    return ti.xcom_pull('m', key='k', default=())\n" +
				"PythonOperator.partial(task_id='m', python_callable=print, dag=dag).expand(op_args=[[1]]) >> PythonOperator(task_id='p', python_callable=pull, dag=dag)\n"},
			has: `xcom_pull\(\['m'\].* is not None\] or \(\)\n`,
		},
		"an argument that the new class lacks": {
			files: map[string]string{"d.py": daily + "from airflow.providers.postgres.operators.postgres import PostgresOperator\n" +
				"PostgresOperator(task_id='t', sql='', postgres_conn_id='db', runtime_parameters={'a': 1}, dag=dag)\n"},
			has: `SQLExecuteQueryOperator\(.* conn_id='db'`, told: "removed-argument .* runtime_parameters",
		},
		"one step for many DAGs": {
			files: map[string]string{"d.py": head + "for n in 'abc':\n    with DAG(n, schedule=None):\n        PythonOperator(task_id='t', python_callable=print, sla=1)\n"},
			told:  `^removed-feature d.py:6 .* \[a b c\]\n$`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			for file, text := range c.files {
				if err := os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			plan, err := Make(t.Context(), request(t, folder, c.reading))
			if err != nil {
				t.Fatal(err)
			}
			text, told := c.files["d.py"], strings.Join(plan.Notes, "\n")
			for _, change := range plan.Changes {
				if strings.HasPrefix(change.File, "d.") {
					text = string(change.New)
				}
			}
			for _, s := range plan.Manual {
				told += fmt.Sprintf("%s %s:%d %s %v\n", s.Cause, s.File, s.Line, s.Reason, s.DAGs)
			}
			matches := func(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
			if !matches(c.has, text) || c.lacks != "" && matches(c.lacks, text) || !matches(c.told, told) {
				t.Errorf("wrote:\n%s\nand told:\n%s", text, told)
			}
		})
	}
}

// What an upgrade leaves is written for Airflow 3, so check has nothing to say of it but the manual steps.
func TestCheckIsQuietAfterwards(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("../../../e2e/upgrade/testdata/mixed")); err != nil {
		t.Fatal(err)
	}
	plan := upgradeTwice(t, folder, reader.Options{})
	report, err := check.Run(t.Context(), request(t, folder, reader.Options{Airflow: catalog.Newest}))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		if !slices.ContainsFunc(plan.Manual, func(s Step) bool { return s.File == f.File && s.Line == f.Line }) {
			t.Errorf("%s:%d: %s", f.File, f.Line, f.Message)
		}
	}
}

// The answers are those of pip's and Poetry's documented operators.
func TestBoundsThatReachARelease(t *testing.T) {
	for bounds, want := range map[string]bool{
		"==2.0.50": true, "==2.0": false, "==2.0.*": true, "==1.*": false, "2.1": true, "1.4.54": false, "*": true, ">=1.4": true, "!=1.4": true,
		">=1.4, <2.0": false, "<2.0.50": false, "<=2.0.50": true, "<3": true, "~=2.0": true, "~=1.4": false, "~=2.0.1": true,
		"^1.4": false, "^2.0.1": true, "^0.9": false, "~2.0.1": true, "~1.4": false,
	} {
		if got := reaches(bounds, "2.0.50"); got != want {
			t.Errorf("%s reaches 2.0.50: %t", bounds, got)
		}
	}
}
