// Package rehearse_test converts the DAGs in dags, plants faults in the flows, and rehearses them. Here Airflow is the mock,
// with the answers in testdata. live_test.go does the same against real ones, and records those answers.
package rehearse_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dagwright/internal/cli"
	"dagwright/internal/migrate/rehearse"
	"dagwright/internal/operate/airflow/airflowmock"
)

const (
	sales, stock, shops = "rehearse_sales", "rehearse_stock", "rehearse_shops"
	// These are two more flows for sales, beside the one that is converted.
	byHand, steps = "by_hand.py", "steps.py"
	secret        = "made-up-key-4471"
)

// Each fault is an edit of a right flow, and one of the differences that it must give, as "kind task field".
var faults = []struct{ name, dag, file, old, new, want string }{
	{"steps/date in a template", sales, steps, "--day {{ ds }}", "--day {{ macros.ds_add(ds, 1) }}", "field export bash_command"},
	{"steps/another version's dates", sales, steps, "airflow=MAJOR", "airflow=5 - MAJOR", "date  logical_date"},
	{"steps/fixed date", sales, steps, "dag.run(logical_date", `dag.run("2025-02-03T04:30:00+00:00"`, "date  logical_date"},
	{"plain/deployment's time", sales, "prefect.yaml", "30 4 * * *", "30 5 * * *", "date  schedule"},
	{"steps/flow returns early", sales, steps, "    return dag.run(", "    if least > 200:\n        return None\n    return dag.run(", "task  "},
	{"steps/start date", sales, steps, "datetime(2024,", "datetime(2124,", "task export "},
	{"steps/branch", sales, steps, `found["rows"] >`, `found["rows"] <`, "branch load "},
	{"steps/default of a param", sales, steps, "least: int = 100", "least: int = 200", "branch idle "},
	{"steps/SQL parameter", sales, steps, `"region": "eu"`, `"region": "us"`, "field load parameters.region"},
	{"steps/SQL parameters left out", sales, steps, `, parameters={"day": "{{ ds }}", "region": "eu"}`, "", "field load parameters"},
	{"both/SQL file", sales, "sql/load.sql", "AND", "OR", "field load sql"},
	{"steps/result", sales, steps, `{"rows": 120}`, `{"rows": 121}`, "result count return_value.rows"},
	{"steps/slip in a function", sales, steps, `found["rows"]`, `found["row"]`, "failure choose "},
	{"steps/slip in a template", sales, steps, "params.least", "params.last", "failure export "},
	{"steps/renamed", sales, steps, `task_id="export"`, `task_id="send"`, "task export "},
	{"steps/short circuit", shops, "shops.py", `"late", False`, `"late", True`, "branch warn "},
	{"steps/trigger rule", shops, "shops.py", `task_id="keep"`, `task_id="keep", trigger_rule="all_done"`, "task keep "},
	{"steps/items", shops, "shops.py", "expand(shop=shops())", `expand(shop=["north"])`, "task visit "},
	{"steps/push", shops, "shops.py", `"batch", 12`, `"batch", 13`, "result shops batch"},
	{"steps/secret beside a tag that is not known", shops, "shops.py", "echo {{ ti", "echo {{ params.api_key }}{{ ti", "field report bash_command"},
	{"bridged/SQL", shops, "bridge/original/shops.py", "COUNT(*) > 0", "COUNT(*) > 1", "field audit sql"},
	{"plain/date in a command", stock, "stock.py", "%Y%m%d", "%Y%m%d%H", "field fetch bash_command"},
	{"plain/date of the context", stock, "stock.py", `logical_date.strftime("%Y-%m-%d")`, "logical_date.add(days=1).to_date_string()", "date query ds"},
	{"plain/date of the run", stock, "stock.py", "@dated(CRON", "@dated(hours=1, ", "date  logical_date"},
	{"plain/SQL parameter", stock, "stock.py", `{"shop": 7}`, `{"shop": 8}`, "field query op_kwargs.parameters.shop"},
	{"plain/branch", sales, "sales.py", `found["rows"] >`, `found["rows"] <`, "branch load "},
	{"plain/SQL parameter of a step", sales, "sales.py", `"region": "eu"`, `"region": "us"`, "field load parameters.region"},
	{"plain/interval in a template", sales, "sales.py", "@dated(CRON", `@dated(cron="0 0 1 1 *", `, "field load sql"},
	{"plain/start date", sales, "sales.py", `start_date="2024`, `start_date="2124`, "date  "},
	{"by hand/date", sales, byHand, "due - LAG", "due - LAG - timedelta(days=1)", "field load parameters.day"},
	{"by hand/branch", sales, byHand, `["rows"] > least`, `["rows"] < least`, "branch idle "},
	{"by hand/failure lost", sales, byHand, "load(day, due.to_date_string())", "load.submit(day, due.to_date_string()).wait()", "failure  "},
	{"by hand/SQL parameter", sales, byHand, `"region": "eu"`, `"region": "us"`, "field load parameters.region"},
}

// cronOf has what dated is given under Airflow 2, which dates a run by its interval.
var cronOf = map[int]map[string]string{2: {sales: `cron="30 4 * * *", `, stock: `cron="0 6 * * *", `}}

// An instance is an Airflow that has run the DAGs.
type instance struct {
	major int
	env   []string
}

func (a instance) command(t *testing.T, words ...string) (status int, output string) {
	var out, errs bytes.Buffer
	status = cli.Run(t.Context(), cli.Process{Args: words, Env: a.env, Stdin: strings.NewReader(""), Stdout: &out, Stderr: &errs})
	if strings.Contains(out.String()+errs.String(), secret) {
		t.Errorf("%v shows a secret:\n%s%s", words, &out, &errs)
	}
	if status == 2 {
		return status, out.String() + errs.String()
	}
	return status, out.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project converts the DAGs, and adds the flows in testdata.
func (a instance) project(t *testing.T) string {
	folder := t.TempDir()
	if status, output := a.command(t, "convert", "dags", "--out", folder, "--airflow", fmt.Sprint(a.major)); status != 0 {
		t.Fatal(output)
	}
	for _, name := range []string{byHand, steps} {
		flow, err := os.ReadFile(filepath.Join("testdata", name))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(folder, name), flow, 0o600))
	}
	if a.major == 3 {
		edit(t, filepath.Join(folder, byHand), "LAG = timedelta(days=1)", "LAG = timedelta()")
		edit(t, filepath.Join(folder, steps), "airflow=2", "airflow=3")
	}
	const more = "  - {name: by-hand, entrypoint: 'by_hand.py:sales'}\n  - {name: steps, entrypoint: 'steps.py:rehearse_sales'}\n"
	edit(t, filepath.Join(folder, "prefect.yaml"), "deployments:\n", "deployments:\n"+more)
	return folder
}

func edit(t *testing.T, file, old, new string) (undo func()) {
	t.Helper()
	content, err := os.ReadFile(file)
	check(t, err)
	if !bytes.Contains(content, []byte(old)) {
		t.Fatalf("%s has no %q:\n%s", file, old, content)
	}
	check(t, os.WriteFile(file, bytes.Replace(content, []byte(old), []byte(new), 1), 0o600))
	return func() { check(t, os.WriteFile(file, content, 0o600)) }
}

func (a instance) rehearse(t *testing.T, wantStatus int, words ...string) (result rehearse.Result, output string) {
	t.Helper()
	status, output := a.command(t, append([]string{"rehearse", "--json"}, words...)...)
	if status != wantStatus {
		t.Fatalf("exit status %d, want %d:\n%s", status, wantStatus, output)
	}
	check(t, json.NewDecoder(strings.NewReader(output)).Decode(&result))
	return result, output
}

// findsFaults wants the right flows to be the same, and each of the chosen faults to be found.
func (a instance) findsFaults(t *testing.T, chosen func(name string) bool) {
	folder := a.project(t)
	result, output := a.rehearse(t, 0, folder)
	var forms []string
	for _, f := range result.Flows {
		forms = append(forms, f.DAGID+" "+f.Form+" "+string(f.Status))
	}
	if want := []string{sales + " plain same", sales + " plain same", sales + " steps same", shops + " steps same", stock + " plain same"}; !slices.Equal(slices.Sorted(slices.Values(forms)), want) {
		t.Errorf("got %q, want %q:\n%s", forms, want, output)
	}
	for _, fault := range faults {
		if !chosen(fault.name) {
			continue
		}
		t.Run(fault.name, func(t *testing.T) {
			spell := strings.NewReplacer("5 - MAJOR", fmt.Sprint(5-a.major), "MAJOR", fmt.Sprint(a.major), "CRON", cronOf[a.major][fault.dag])
			defer edit(t, filepath.Join(folder, fault.file), spell.Replace(fault.old), spell.Replace(fault.new))()
			result, output := a.rehearse(t, 1, folder, fault.dag)
			var found []string
			for _, f := range result.Flows {
				for _, run := range f.Runs {
					for _, d := range run.Differences {
						found = append(found, fmt.Sprint(d.Kind, " ", d.Task, " ", d.Field))
					}
				}
			}
			if !slices.Contains(found, fault.want) || result.Count(rehearse.Differs) != 1+strings.Count(fault.name, "both/") {
				t.Errorf("got %q, want %q, of the edited flow alone:\n%s", found, fault.want, output)
			}
		})
	}
}

// A recordedRun has Airflow's answers about one run.
type recordedRun struct {
	Run   map[string]any   `json:"run"`
	Tasks []map[string]any `json:"task_instances"`
	// XComs are by "task map_index key".
	XComs map[string]recordedXCom `json:"xcoms"`
}

type recordedXCom struct {
	Value   json.RawMessage `json:"value"`
	Printed string          `json:"printed,omitempty"`
}

func recordingOf(major int) string {
	return filepath.Join("testdata", fmt.Sprint("airflow", major, ".json"))
}

// replay has the mock give the recorded answers. It returns them, for a test to change.
func replay(t *testing.T, s *airflowmock.Server) (instance, map[string][]recordedRun) {
	content, err := os.ReadFile(recordingOf(s.Major))
	check(t, err)
	var runs map[string][]recordedRun
	check(t, json.Unmarshal(content, &runs))
	runOf := func(r *http.Request) recordedRun {
		all := runs[r.PathValue("dag")]
		return all[slices.IndexFunc(all, func(run recordedRun) bool { return run.Run["dag_run_id"] == r.PathValue("run") })]
	}
	s.Route("GET /dags/{dag}/dagRuns", func(r *http.Request) any {
		rows := []any{}
		for _, run := range runs[r.PathValue("dag")] {
			rows = append(rows, run.Run)
		}
		return airflowmock.Object{"dag_runs": rows, "total_entries": len(rows)}
	})
	s.Route("GET /dags/{dag}/dagRuns/{run}/taskInstances", func(r *http.Request) any {
		return airflowmock.Object{"task_instances": runOf(r).Tasks, "total_entries": len(runOf(r).Tasks)}
	})
	s.Route(xcomRoute, func(r *http.Request) any {
		x, pushed := runOf(r).XComs[r.PathValue("task")+" "+cmp.Or(r.FormValue("map_index"), "-1")+" "+r.PathValue("key")]
		if !pushed {
			return http.StatusNotFound
		} else if r.FormValue("stringify") == "" {
			return airflowmock.Object{"value": x.Printed}
		}
		return airflowmock.Object{"value": x.Value}
	})
	return instance{s.Major, s.Env()}, runs
}

const xcomRoute = "GET /dags/{dag}/dagRuns/{run}/taskInstances/{task}/xcomEntries/{key}"

func TestPlantedFaultsAreFound(t *testing.T) {
	airflowmock.OnBothVersions(t, func(t *testing.T, s *airflowmock.Server) {
		a, _ := replay(t, s)
		a.findsFaults(t, func(string) bool { return true })
		if all, reads := s.Requests(""), s.Requests("GET "); len(all) != len(reads) {
			t.Errorf("only %d of %d requests are reads", len(reads), len(all))
		}
	})
}

func TestWhatWasNotComparedIsSaid(t *testing.T) {
	s := airflowmock.Start(t, 3)
	a, runs := replay(t, s)
	folder := a.project(t)
	says := func(wantStatus int, dagID string, parts ...string) {
		t.Helper()
		status, output := a.command(t, "rehearse", folder, dagID)
		for _, part := range parts {
			if status != wantStatus || !strings.Contains(output, part) {
				t.Errorf("want status %d and %q, got %d:\n%s", wantStatus, part, status, output)
			}
		}
	}
	says(0, shops, "visit[0] op_kwargs.api_key, visit[1] op_kwargs.api_key: Airflow masked it")
	says(2, "rehearse_shop", `did you mean "rehearse_shops"`)

	undo := edit(t, filepath.Join(folder, steps), "    return dag.run(", "    __import__('prefect').get_run_logger().info('hello')\n    state = dag.run(")
	says(0, sales, "steps.py:rehearse_sales  same in 2 runs")
	undo()
	undo = edit(t, filepath.Join(folder, steps), `found["rows"] >`, `__import__("warehouse").count() <`)
	says(0, sales, "choose: it depends on the result of warehouse.count(), so Airflow's choice was taken")
	undo()
	undo = edit(t, filepath.Join(folder, "sales.py"), `found["rows"] >`, `__import__("warehouse").count() <`)
	says(0, sales, "choose: its result is not known, so Airflow's choice was taken")
	edit(t, filepath.Join(folder, "sales.py"), `== "load":`, `!= "load":`)
	says(1, sales, "load: it would not run; Airflow ran it")
	undo()
	undo = edit(t, filepath.Join(folder, byHand), `count()["rows"] >`, `count() and __import__("warehouse").count() <`)
	says(0, sales, "to follow Airflow's run, it was taken that")
	undo()
	undo = edit(t, filepath.Join(folder, steps), `return {"rows": 120}`, "while True: pass")
	says(0, sales, "count: it stops at the limit of")
	undo()
	undo = edit(t, filepath.Join(folder, "stock.py"), "echo fetch {ds_nodash}", "echo {__import__('os').getenv('VERB', 'get')} {input()}")
	says(0, stock, "fetch bash_command: it seems to differ, but that assumes that", "VERB")
	undo()
	undo = edit(t, filepath.Join(folder, "bridge/original/shops.py"), `conn_id="warehouse"`, `conn_id=__import__("flowbridge").secret("shops-id")`)
	says(0, shops, `audit conn_id: it depends on Variable "shops-id"`)
	undo()
	undo = edit(t, filepath.Join(folder, "stock.py"), "def query(", "def query((")
	says(1, stock, "differs: it would not load")
	undo()

	s.Change(func() { runs[stock][0].Tasks[0]["rendered_fields"] = nil })
	says(0, stock, "Airflow has no rendered fields for it")
	s.Change(func() { delete(runs, stock) })
	says(2, stock, "Airflow has no run of rehearse_stock that has ended", "no flow could be compared")
	s.Reply(xcomRoute, http.StatusForbidden)
	says(0, sales, "an XCom that could not be read")
}

func TestLimits(t *testing.T) {
	s := airflowmock.Start(t, 3)
	a, runs := replay(t, s)
	folder := a.project(t)
	if status, output := a.command(t, "rehearse", folder, "--runs", "26"); status != 2 || !strings.Contains(output, "from 1 to 25") {
		t.Errorf("status %d: %s", status, output)
	}
	edit(t, filepath.Join(folder, "shops.py"), `    return ["north"`, "    [ti.xcom_push(str(n), n) for n in range(400)]\n    return [\"north\"")
	if _, output := a.rehearse(t, 0, folder, shops); !strings.Contains(output, "beyond the 300") || len(s.Requests("")) > 310 {
		t.Errorf("%d requests: %.2000s", len(s.Requests("")), output)
	}
	s.Change(func() { runs[shops][0].Tasks = slices.Repeat(runs[shops][0].Tasks, 200) })
	if _, output := a.rehearse(t, 2, folder, shops); !strings.Contains(output, "at most 1000 are read") {
		t.Error(output)
	}
}

func TestRequestsAreFew(t *testing.T) {
	s := airflowmock.Start(t, 2)
	a, _ := replay(t, s)
	a.rehearse(t, 0, a.project(t), shops, "--runs", "1")
	const version, runs, tasks, xcoms = 2, 1, 1, 4
	if got := s.Requests(""); len(got) > version+runs+tasks+xcoms {
		t.Errorf("%d requests:\n%s", len(got), strings.Join(got, "\n"))
	}
}
