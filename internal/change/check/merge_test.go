package check

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWhatOneDAGFileMeansForAnother(t *testing.T) {
	dag := func(id, tasks string) string {
		return fmt.Sprintf("import h\nfrom airflow import DAG\nfrom airflow.operators.python import PythonOperator as P\n"+
			"with DAG(%q, schedule_interval=None):\n    %s\n", id, tasks)
	}
	const readsOldKey = "def load(**kw):\n    return kw['execution_date']\n"
	const pullsRows = "def count(ti):\n    return ti.xcom_pull(task_ids='rows')\n"
	for name, c := range map[string]struct {
		rule, helper, a, b string
		want               []string
	}{
		"a key that the only caller gives": {
			"removed-context", readsOldKey, "pass", "P(task_id='t', python_callable=h.load, op_kwargs={'execution_date': 1})", nil,
		},
		"a function that no DAG runs": {"removed-context", readsOldKey, "pass", "pass", []string{"h.py:2 with 1 fixes"}},
		"a fix that an idle importer has no say in": {
			"changed-xcom-pull", pullsRows, "pass",
			"P.partial(task_id='rows', python_callable=print).expand(op_args=[[1]]) >> P(task_id='t', python_callable=h.count)", []string{"h.py:2 with 1 fixes"},
		},
		"a fix that would be wrong for the other DAG": {
			"changed-xcom-pull", pullsRows, "P(task_id='rows', python_callable=print) >> P(task_id='t', python_callable=h.count)",
			"P.partial(task_id='rows', python_callable=print).expand(op_args=[[1]]) >> P(task_id='t', python_callable=h.count)", []string{"h.py:2 with 0 fixes"},
		},
		"a pull in a module that only the task imports": {
			"unknown-task-id", "def work(ti):\n    import late\n    late.count(ti)\n", "pass", "P(task_id='t', python_callable=h.work)", []string{"late.py:2 with 0 fixes"},
		},
		"a push that only the other DAG runs": {
			"missing-key", "from airflow.operators.python import get_current_context\ndef other():\n    get_current_context()['ti'].xcom_push('k', 1)\n" +
				"def put(ti):\n    ti.xcom_push('rows', 1)\ndef get(ti):\n    ti.xcom_pull(task_ids='put', key='rowz')\n",
			"P(task_id='put', python_callable=h.put) >> P(task_id='get', python_callable=h.get)", "P(task_id='t', python_callable=h.other)", []string{"h.py:7 with 0 fixes"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for file, text := range map[string]string{"h.py": c.helper, "late.py": pullsRows, "a.py": dag("a", c.a), "b.py": dag("b", c.b)} {
				put(t, filepath.Join(root, "dags", file), text)
			}
			request := requestFor(t, root)
			request.Base, request.Reading.Airflow = request.Paths[0], 3
			var got []string
			for _, f := range mustRun(t, request).Findings {
				if f.Rule == c.rule {
					got = append(got, fmt.Sprintf("%s:%d with %d fixes", f.File, f.Line, len(f.Fixes)))
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
