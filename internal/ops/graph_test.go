package ops_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dagwright/internal/git/gittest"
	"dagwright/internal/ops"
)

func manyDAGs(dags, tasks int, command string) string {
	return fmt.Sprintf(`from airflow import DAG
from airflow.operators.bash import BashOperator
for d in range(%d):
    with DAG(f"dag_{d}"):
        for t in range(%d):
            BashOperator(task_id=f"task_{t}", bash_command=f"%s {t}")
`, dags, tasks, command)
}

func callWithin[In, Out any](t *testing.T, root string, op ops.Op[In, Out], in In) (ops.Answer[Out], error) {
	ctx := ops.WithRoots(t.Context(), func(context.Context) ([]string, error) { return []string{root}, nil })
	return ops.Call(ctx, ops.NewService(ops.Config{Log: slog.New(slog.DiscardHandler)}), op, in)
}

func TestGraphAnswersStaySmallAndPagesCoverEverything(t *testing.T) {
	root := gittest.New(t, map[string]string{"many.py": manyDAGs(230, 3, "a"), "big/one.py": strings.Replace(manyDAGs(1, 250, "a"), "dag_", "big_", 1)})
	for id, want := range map[string]int{"": 231, "big_0": 250} {
		seen := map[string]bool{}
		for in := (ops.GraphInput{DAGID: id}); ; {
			answer, err := callWithin(t, root, ops.Graph(), in)
			if err != nil || len(answer.JSON) > 20_000 {
				t.Fatalf("%d bytes, error %v", len(answer.JSON), err)
			}
			for _, d := range answer.Value.DAGs {
				if id == "" {
					seen[d.ID] = true
				}
				for _, task := range d.Tasks {
					seen[task.ID] = true
				}
			}
			if in.Offset = ops.Int(answer.Value.NextOffset); in.Offset == 0 {
				break
			}
		}
		if len(seen) != want {
			t.Errorf("dag_id %q: saw %d, want %d", id, len(seen), want)
		}
	}
}

func TestDiffAnswerStaysSmall(t *testing.T) {
	root := gittest.New(t, map[string]string{"old/d.py": manyDAGs(100, 40, "a"), "new/d.py": manyDAGs(100, 40, "b")})
	answer, err := callWithin(t, root, ops.Diff(), ops.DiffInput{BeforePath: "old", Path: "new"})
	if err != nil || len(answer.JSON) > 51_000 || answer.Value.Notes == nil || answer.Value.Summary != "100 DAGs changed." {
		t.Errorf("%d bytes, error %v: %.300s", len(answer.JSON), err, answer.JSON)
	}
}

func TestGraphAndDiffStayInsideTheRoots(t *testing.T) {
	repository := gittest.New(t, map[string]string{
		".dagwright.yaml": "private_key_name: 1\n",
		"names.py":        "NAME = 'private_name'\n",
		"dags/d.py":       "from airflow import DAG\nfrom names import NAME\ndag = DAG(NAME)\n",
	})
	root := filepath.Join(repository, "dags")
	graph, err := callWithin(t, root, ops.Graph(), ops.GraphInput{})
	if err != nil || graph.Value.Complete || strings.Contains(string(graph.JSON), "private") {
		t.Errorf("error %v: %s", err, graph.JSON)
	}
	if err := os.Remove(filepath.Join(root, "d.py")); err != nil {
		t.Fatal(err)
	}
	diff, err := callWithin(t, root, ops.Diff(), ops.DiffInput{})
	if err != nil || diff.Value.Complete || strings.Contains(string(diff.JSON), "private") {
		t.Errorf("error %v: %s", err, diff.JSON)
	}
	_, byPath := callWithin(t, root, ops.Graph(), ops.GraphInput{Path: ".."})
	_, byImport := callWithin(t, root, ops.Graph(), ops.GraphInput{Reading: ops.Reading{PythonPath: []string{".."}}})
	_, byBefore := callWithin(t, root, ops.Diff(), ops.DiffInput{BeforePath: ".."})
	for _, err := range []error{byPath, byImport, byBefore} {
		if err == nil || !strings.Contains(err.Error(), "outside") {
			t.Errorf("got %v", err)
		}
	}
}

func TestConversionAnswersStaySmallAndPagesCoverEveryFlow(t *testing.T) {
	root := gittest.New(t, map[string]string{"dags/many.py": manyDAGs(300, 1, "a")})
	in := ops.ConvertInput{Path: "dags", Destination: ops.Destination{Directory: "flows"}}
	seen := map[string]bool{}
	for {
		answer, err := callWithin(t, root, ops.Convert(), in)
		if err != nil || len(answer.JSON) > 50_000 {
			t.Fatalf("%d bytes, error %v", len(answer.JSON), err)
		}
		for _, flow := range answer.Value.Flows {
			seen[flow.DAGID] = true
		}
		if in.Offset, in.DryRun = ops.Int(answer.Value.NextOffset), true; in.Offset == 0 {
			break
		}
	}
	report, _ := os.ReadFile(filepath.Join(root, "flows", "MIGRATION.md"))
	if pools := strings.Count(string(report), "prefect work-pool create"); len(seen) != 300 || pools != 1 {
		t.Errorf("saw %d of 300 flows, and the work pool is created %d times", len(seen), pools)
	}
}
