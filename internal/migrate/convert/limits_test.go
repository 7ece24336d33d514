package convert

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAFlowsPartOfTheReportHasItsOwnLimits(t *testing.T) {
	const sensor = "from airflow.sensors.bash import BashSensor\n"
	for tasks, want := range map[string][]string{
		sensor + "BashSensor(task_id='poll', bash_command='true', mode='reschedule')\nBashSensor(task_id='b', bash_command='true')": {"these wait: poll.", "!load Airflow"},
		hiveImports + "HiveOperator(task_id='load', hql='')":                                                                        {"XComs: load.", "flowruns.py clear", "!these wait"},
		"BashOperator(task_id='t', bash_command='ls')":                                                                              {"Crashed", "flowruns.py clear", "!these wait", "!load Airflow"},
	} {
		text := fmt.Sprint(plan(t, 2, "dags/d.py", inDAG(tasks)).reportParts("d.py"))
		for _, part := range want {
			if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
				t.Errorf("%s\nhas %q: %v\n%s", tasks, part, absent, text)
			}
		}
	}
}

func TestALibraryThatTheRepositoryPinsIsNamed(t *testing.T) {
	flow := plan(t, 2, "dags/d.py", "import pandas, yaml\n"+inDAG("pass"), "requirements.txt", "pandas==2.0.3\nnumpy==1.24.0\npyyaml\n").Flows[0]
	var commands []string
	for _, step := range flow.Setup {
		if step.Kind == "package" {
			commands = append(commands, step.Command)
		}
	}
	if got := strings.Join(commands, "; "); got != "uv add pandas==2.0.3" {
		t.Errorf("got %q", got)
	}
}

func TestAPostgresURLKeepsItsDriver(t *testing.T) {
	for code, needsIt := range map[string]bool{
		"import sqlalchemy\nURL = 'postgresql://db/shop'\n": true, "import psycopg2, pandas\n": true, "import sqlalchemy\nURL = 'sqlite://'\n": false,
	} {
		packages := plan(t, 2, "dags/d.py", code+inDAG("pass")).Packages
		if slices.Contains(packages, "sqlalchemy<2.1") != needsIt || slices.Contains(packages, "psycopg2-binary") != needsIt {
			t.Errorf("%s: %v", code, packages)
		}
	}
}
