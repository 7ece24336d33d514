//go:build e2e

package rehearse_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"dagwright/internal/operate/airflow"
)

var update = flag.Bool("update", false, "record Airflow's answers in testdata")

var liveFaults = []string{
	"steps/date in a template", "steps/branch", "steps/SQL parameter", "plain/date in a command", "plain/branch", "plain/SQL parameter of a step",
}

// TestLive needs the Airflows that .ci/steps/10-operate starts. To record:
//
//	scripts/airflow_up.py 2 3 --dags e2e/rehearse/dags -- go test -tags e2e ./e2e/rehearse -run Live -update
func TestLive(t *testing.T) {
	urls := strings.Fields(os.Getenv("AIRFLOW_URLS"))
	if len(urls) == 0 {
		t.Fatal("AIRFLOW_URLS is not set: run .ci/run operate")
	}
	for i, address := range urls {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			host, err := url.Parse(address)
			check(t, err)
			login := airflow.Auth{Type: airflow.AuthBasic, Username: "admin", Password: "admin"}
			fleet, err := airflow.NewFleet([]airflow.Instance{{Name: "live", Host: host, Auth: login}}, airflow.Options{Timeout: 3 * time.Minute})
			check(t, err)
			client, err := fleet.Client("live")
			check(t, err)
			a := instance{3, []string{"AIRFLOW_MCP_HOST=" + address, "AIRFLOW_MCP_USERNAME=admin", "AIRFLOW_MCP_PASSWORD=admin", "AIRFLOW_MCP_TIMEOUT_SECONDS=180"}}
			if api, _ := client.API(t.Context()); api == airflow.V1 {
				a.major = 2
			}
			for _, words := range [][]string{
				{"trigger", sales, "--yes", "--conf", `{"least": 500}`, "--logical-date", "2026-03-04T10:00:00Z"},
				{"trigger", shops, "--yes", "--conf", `{"api_key": "` + secret + `"}`},
			} {
				until(t, "a trigger of "+words[1], func() bool { status, _ := a.command(t, words...); return status == 0 })
			}
			recording := map[string][]recordedRun{}
			for dagID, count := range map[string]int{sales: 2, stock: 1, shops: 1} {
				var page airflow.Page[airflow.Run]
				until(t, "the runs of "+dagID, func() bool {
					page, _ = client.Runs(t.Context(), dagID, airflow.RunFilter{States: []string{"success", "failed"}}, airflow.Window{Limit: count})
					return len(page.Rows) == count
				})
				for _, run := range page.Rows {
					recording[dagID] = append(recording[dagID], record(t, client, run.Ref(), a.major))
				}
			}
			a.findsFaults(t, func(name string) bool { return slices.Contains(liveFaults, name) })
			if *update {
				content, err := json.MarshalIndent(recording, "", " ")
				check(t, err)
				check(t, os.WriteFile(recordingOf(a.major), append(content, '\n'), 0o600))
			}
		})
	}
}

func until(t *testing.T, what string, done func() bool) {
	for deadline := time.Now().Add(20 * time.Minute); !done(); time.Sleep(3 * time.Second) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func record(t *testing.T, client *airflow.Client, ref airflow.Ref, major int) (r recordedRun) {
	if !*update {
		return r
	}
	ctx := t.Context()
	run, err := client.Run(ctx, ref)
	check(t, err)
	tasks, err := client.TaskInstances(ctx, ref, airflow.TaskFilter{})
	check(t, err)
	r = recordedRun{Run: only(run.Raw, "dag_id dag_run_id state run_type logical_date run_after data_interval_start data_interval_end conf"), XComs: map[string]recordedXCom{}}
	for _, task := range tasks {
		whole, err := client.TaskInstance(ctx, task.Ref())
		check(t, err)
		r.Tasks = append(r.Tasks, only(whole.Raw, "dag_id dag_run_id task_id map_index state try_number operator rendered_fields"))
		rows, err := client.XComs(ctx, task.Ref())
		check(t, err)
		for _, row := range rows {
			key, x := fmt.Sprint(row["key"]), recordedXCom{}
			x.Value, err = client.XComValue(ctx, task.Ref(), key)
			if check(t, err); major == 2 {
				x.Printed, err = client.XComText(ctx, task.Ref(), key)
				check(t, err)
			}
			r.XComs[fmt.Sprint(task.TaskID, " ", task.MapIndex, " ", key)] = x
		}
	}
	return r
}

func only(object airflow.Object, keys string) airflow.Object {
	kept := airflow.Object{}
	for key := range strings.FieldsSeq(keys) {
		if value, has := object[key]; has {
			kept[key] = value
		}
	}
	return kept
}
