package convert

import (
	"maps"
	"path"
	"slices"
	"testing"
)

func TestFilesWhosePathsAreBuiltAsATaskRunsAreCopied(t *testing.T) {
	const helper = "import os\nHERE = os.path.join(os.path.dirname(os.path.dirname(__file__)), 'queries')\n" +
		"def read(name): return open(os.path.join(HERE, f'{name}.gql')).read()\n"
	project := plan(t, 2, "dags/d.py", "from team.api.helper import read\n"+inDAG("PythonOperator(task_id='t', python_callable=read, op_args=['a'])"),
		"dags/team/api/helper.py", helper, "dags/team/queries/a.gql", "{a}", "dags/team/queries/deep/b.sql", "SELECT 1", "dags/team/queries/notes.odt", "")
	for name, want := range map[string]bool{"a.gql": true, "b.sql": true, "notes.odt": false} {
		if got := slices.ContainsFunc(slices.Collect(maps.Keys(project.Files)), func(file string) bool { return path.Base(file) == name }); got != want {
			t.Errorf("%s is in the project: %v", name, got)
		}
	}
}
