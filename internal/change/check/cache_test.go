package check

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"dagwright/internal/catalog"
	"dagwright/internal/repo/project"
)

// spellings has several texts for each file, chosen so that each changes the findings of other files.
func spellings() map[string][]string {
	const head = "from airflow import DAG\nfrom airflow.operators.python import PythonOperator\nfrom airflow.operators.bash import BashOperator\n"
	dag := func(imports, id, tasks string) string {
		return fmt.Sprintf("%s%s\nimport datetime\nwith DAG(%s, schedule='0 4 * * *', start_date=datetime.datetime(2026, 1, 1)):\n    %s\n", head, imports, id, tasks)
	}
	sensor := "from airflow.sensors.external_task import ExternalTaskSensor"
	pulls := "def work(ti):\n    if ti:\n        ti.xcom_pull(task_ids='first')\n"
	return map[string][]string{
		"dags/a.py": {
			dag("import helper", "'a'", "PythonOperator(task_id='t', python_callable=helper.work)"),
			dag("import helper", "'a'", "BashOperator(task_id='first', bash_command='x') >> PythonOperator(task_id='t', python_callable=helper.work)"),
			dag("", "'b'", "BashOperator(task_id='t', bash_command='run.sh')"),
			dag("from airflow.sdk import task", "'a'", "pass"),
			"import airflow # dag\nx = (",
		},
		"dags/b.py": {
			dag("import helper", "'b'", "PythonOperator(task_id='u', python_callable=helper.work)"),
			dag(sensor, "'b'", "ExternalTaskSensor(task_id='s', external_dag_id='a', external_task_id='first', execution_delta=datetime.timedelta(hours=1))"),
			dag("from airflow.models import Variable", "Variable.get('id', 'b')", "BashOperator(task_id='t', bash_command='run.sh')"),
			dag("import json, pathlib", "'b'", "[BashOperator(task_id=n, bash_command='x') for n in json.loads((pathlib.Path(__file__).parent / 'ids.json').read_text())]"),
		},
		"dags/team/c.py": {
			dag("import glob, os", "'c'", "[BashOperator(task_id='t', bash_command='x') for _ in glob.glob(os.path.dirname(__file__) + '/*.txt')]"),
			dag("from helper import work", "'c'", "PythonOperator(task_id='t', python_callable=work)"),
			head + "DAG('c', schedule_interval=None)\n",
		},
		"dags/helper.py": {
			pulls, "import pandas\n" + pulls, "def work():\n    import late\n    late.go()\n", "def work(execution_date):\n    return nowhere\n",
			"import time\ntime.sleep(1)  # dagwright: ignore[parse-time-io]\ndef work(): pass\n",
		},
		"dags/helper/__init__.py": {"def work(needed): pass\n"},
		"dags/late.py":            {"def go(): pass\n", "def go(needed): pass\n", "def gone(): pass\n"},
		"plugins/helper.py":       {"import requests\nrequests.get('u')\ndef work(): pass\n"},
		"tools/late.py":           {"def go(): print('{go}')\n"},
		"dags/run.sh":             {"{{ ds }}", "{{ ds_nodahs }}", "{{ execution_date }}", "{{ ds"},
		"dags/ids.json":           {`["x", "y"]`, `["x", "x"]`},
		"dags/team/one.txt":       {""},
		"dags/team/two.txt":       {""},
		"dags/.airflowignore":     {"b.py\n", "team\n"},
		".gitignore":              {"*.json\n", "late.py\n"},
		"requirements.txt":        {"apache-airflow==2.10.2\n", "apache-airflow==3.1.3\n", "pandas\n"},
	}
}

func put(t *testing.T, file, text string) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func requestFor(t *testing.T, root string) Request {
	config, err := Configure(project.Config{}, Choices{})
	if err != nil {
		t.Fatal(err)
	}
	request := Request{Paths: []string{filepath.Join(root, "dags")}, Base: root, Config: config, Now: time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), Cache: Cache(t.TempDir())}
	request.Files.Root = root
	return request
}

func mustRun(t *testing.T, request Request) *Report {
	report, err := Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestCachedEqualsFreshUnderRandomChanges(t *testing.T) {
	texts := spellings()
	names := sortedKeys(texts)
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, root := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			request, rules := requestFor(t, root), map[string]bool{}
			for _, name := range []string{"dags/a.py", "dags/b.py", "dags/team/c.py", "dags/helper.py"} {
				put(t, filepath.Join(root, name), texts[name][0])
			}
			for step := range 250 {
				name := names[random.IntN(len(names))]
				file, text := filepath.Join(root, name), texts[name][random.IntN(len(texts[name]))]
				request.Files.Unsaved, request.Paths = nil, []string{filepath.Join(root, "dags")}
				switch random.IntN(20) {
				case 0, 1, 2, 3:
					_ = os.Remove(file) // it may not be there
				case 4:
					_ = os.Rename(file, filepath.Join(root, names[random.IntN(len(names))]))
				case 5:
					request.Files.Unsaved = map[string][]byte{name: []byte(text)}
				case 6:
					request.Reading.Airflow = []catalog.Version{0, 0, 2, 3}[random.IntN(4)]
				case 7:
					request.Reading.Variables = []map[string]string{nil, {"id": "a"}}[random.IntN(2)]
				case 8:
					request.Now = request.Now.AddDate(0, random.IntN(7)-3, 0)
				case 9:
					request.Config, _ = Configure(project.Config{}, Choices{Strict: random.IntN(2) == 0})
				case 10:
					request.Paths = []string{filepath.Join(root, "dags", "a.py")}
				default:
					put(t, file, text)
				}
				fresh := request
				fresh.Cache = ""
				want := mustRun(t, fresh)
				if diff := cmp.Diff(want, mustRun(t, request)); diff != "" {
					t.Fatalf("step %d, at %s (-fresh +cached):\n%s", step, name, diff)
				}
				for _, f := range want.Findings {
					rules[f.Rule] = true
				}
			}
			if len(rules) < 8 {
				t.Errorf("the changes brought out only %v", sortedKeys(rules))
			}
		})
	}
}

// stored returns the one file of a cache.
func stored(t *testing.T, c Cache) (file string, data []byte) {
	names, _ := fs.Glob(os.DirFS(string(c)), "*")
	if len(names) != 1 {
		t.Fatalf("the cache holds %v", names)
	}
	file = filepath.Join(string(c), names[0])
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return file, data
}

func TestOnlyWhatChangedIsCheckedAgain(t *testing.T) {
	root, texts := t.TempDir(), spellings()
	request := requestFor(t, root)
	for _, name := range []string{"dags/a.py", "dags/b.py", "dags/team/c.py", "dags/helper.py"} {
		put(t, filepath.Join(root, name), texts[name][0])
	}
	seen := make(chan string, 100)
	request.Config.rules = append(request.Config.rules, &Rule{Name: "spy", find: func(p *pass) { seen <- p.Readings[0].File }})
	expect := func(want ...string) {
		t.Helper()
		mustRun(t, request)
		got := map[string]bool{}
		for len(seen) > 0 {
			got[<-seen] = true
		}
		if diff := cmp.Diff(want, sortedKeys(got)); diff != "" {
			t.Errorf("checked (-want +got):\n%s", diff)
		}
	}
	expect("a.py", "b.py", "team/c.py")
	expect()
	put(t, filepath.Join(root, "dags/helper.py"), texts["dags/helper.py"][1])
	expect("a.py", "b.py")
	put(t, filepath.Join(root, "dags/new.py"), texts["dags/a.py"][2])
	expect("new.py")

	request.Files.Unsaved = map[string][]byte{filepath.Join(root, "dags/new.py"): []byte(texts["dags/a.py"][2] + "# typed")}
	expect("new.py")
	request.Files.Unsaved = nil
	expect() // what was typed has not replaced what is saved

	file, data := stored(t, request.Cache)
	data[len(data)/2] ^= 1
	put(t, file, string(data))
	expect("a.py", "b.py", "new.py", "team/c.py")
	put(t, file, string(data[:len(data)/2]))
	expect("a.py", "b.py", "new.py", "team/c.py")
	expect()
}

func TestTheCacheHoldsNoSecret(t *testing.T) {
	const written, given = "Xq7vLm2Zp9Rt4Kw8Bn3Hy6", "Jd5sWe8Ua1Gc4Tf7Nk2Mv9"
	root := t.TempDir()
	head := "from airflow import DAG\nfrom airflow.models import Variable\nfrom airflow.operators.bash import BashOperator\ntoken = Variable.get('api_token')\n"
	for i, text := range []string{
		"DAG('a', params={'password': '" + written + "'})", "DAG('b' + token)", "DAG('c', schedule=token)",
		"PASSWORD = '" + written + "'\nwith DAG('f'): BashOperator(task_id='t', bash_command='x', retries=PASSWORD)",
		"PASSWORD = '" + written + "'\nDAG(PASSWORD)", "DAG('g', description='" + given + "')",
		"with DAG('h'): BashOperator(task_id='t', bash_command='x', retries='x' * 30 + token)",
		"with DAG('d'): BashOperator(task_id=token, bash_command='x')", "with DAG('e'): BashOperator(task_id='t', bash_command=token + '.sh')",
	} {
		put(t, filepath.Join(root, "dags", fmt.Sprint(i, ".py")), head+text+"\n")
	}
	request := requestFor(t, root)
	request.Reading.Variables = map[string]string{"api_token": given}
	first := mustRun(t, request)
	if _, data := stored(t, request.Cache); bytes.Contains(data, []byte(written)) || bytes.Contains(data, []byte(given[:8])) || !strings.Contains(string(data), "hardcoded-secret") {
		t.Errorf("the cache holds %q", data)
	}
	if diff := cmp.Diff(first, mustRun(t, request)); diff != "" {
		t.Error(diff)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
