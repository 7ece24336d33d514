package convert

import (
	"strings"
	"testing"
)

func TestAFileThatIsOnlyAKeyIsNamedAndNotCopied(t *testing.T) {
	const key, uuid = "q7Hx2LmZp9VtR4cWb8Ke", "3f2b8c1e-9d4a-4e7b-a1c6-5d8e2f0b7a94\n"
	for content, isKey := range map[string]bool{
		key: true, "\ufeff\"" + key + "\"\r\n": true, "# rotated in May\n" + key + "\n": true, "Bearer " + key: true, "etl\n" + key + "\n": true,
		"etl:" + key: true, "9f86d081884c7d659a2feaa0c55ad015\n": true, "Zm9vYmFyQmF6UXV4MTIzNDU2Nzg5MGFiY2RlZmdoaWo=": true, uuid: true,
		strings.Repeat(strings.Repeat(key, 4)[:64]+"\n", 6): true, "\xff\xfe" + strings.Join(strings.Split(key, ""), "\x00"): true,
		"2024-03-01T07:30:00Z\n": false, "v1.12.3": false, "orders\ncustomers\n": false, "SELECT 1": false, "pandas==2.1.4\n": false,
		"https://example.test/orders": false, strings.Repeat(uuid, 9): false,
	} {
		project := plan(t, 2, "dags/d.py", inDAG(`BashOperator(task_id="t", bash_command="cat conf/weather.txt ")`), "dags/conf/weather.txt", content)
		_, copied := project.Files["conf/weather.txt"]
		named := false
		for _, step := range project.Flows[0].Setup {
			named = named || step.Kind == "file" && strings.HasSuffix(step.Name, "conf/weather.txt")
		}
		if copied == isKey || named != isKey {
			t.Errorf("%q: copied %v, named %v", content, copied, named)
		}
	}
}

func TestAFileThatAURLNamesIsCopied(t *testing.T) {
	project := plan(t, 2, "dags/d.py", inDAG(`BashOperator(task_id="t", bash_command="curl file://include/rates.txt ")`), "include/rates.txt", "1 2")
	if project.Files["include/rates.txt"].Data == nil {
		t.Errorf("it has only %v", project.Paths())
	}
}
