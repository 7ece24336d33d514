package convert

import (
	"fmt"
	"strings"
	"testing"

	"dagwright/internal/catalog"
)

// withSettings returns a DAG file that keeps its pipeline.
func withSettings(settings, command string) string {
	return "from airflow.models.param import Param\nfrom airflow.datasets import Dataset\nfrom airflow.timetables.trigger import CronTriggerTimetable, DeltaTriggerTimetable\n" +
		strings.Replace(inDAG("BashOperator(task_id='t', trigger_rule='always', bash_command='"+command+"')"), "schedule=None", settings, 1)
}

func TestParamsBecomeTheFlowsParameters(t *testing.T) {
	for _, c := range []struct {
		params, command string
		want            []string
	}{
		{"{'n': 2, 'rate': 2.0, 'on': True}", "true", []string{"validate_parameters=False", "n: int = 2,", "rate: float = 2.0,", "on: bool = True", `params={"n": n, "rate": rate, "on": on}`, "!conf"}},
		{"{'day': Param(None, type=['null', 'string'])}", "true", []string{"day: str | None ="}},
		{"{'rows': [1]}", "true", []string{"rows: list = NOT_GIVEN", `conf={"rows": rows}`}},
		{"{'a-b': 1}", "true", []string{"**conf: object", "conf=conf", "!a-b:"}},
		// The flow must know whether a value was given, as only then is it in conf.
		{"{'n': 2}", "echo {{ dag_run.conf }}", []string{"n: int = NOT_GIVEN", `conf={"n": n, **conf}`}},
	} {
		expectText(t, plan(t, 2, "dags/d.py", withSettings("schedule=None, params="+c.params, c.command)), "d.py", c.want...)
	}
}

func TestAMainBlockRunsTheFlowInPlaceOfTheDAG(t *testing.T) {
	for _, source := range []string{withSettings("schedule=None", "true"), inDAG("BashOperator(task_id='t', bash_command='true')")} {
		expectText(t, plan(t, 2, "dags/d.py", source+"if __name__ == '__main__':\n    dag.test()\n"), "d.py", "!dag.test()", "if __name__ == \"__main__\":\n    d()\n")
		expectText(t, plan(t, 2, "dags/d.py", source+"if __name__ == '__main__':\n    print(1)\n"), "d.py", "print(1)", "!    d()")
	}
}

func TestSchedulesAndTriggers(t *testing.T) {
	for settings, want := range map[string]string{
		"schedule='0 6 * * 1-5'":                                                                                    "0 6 * * 1-5 [] ",
		"schedule=timedelta(hours=1), catchup=False":                                                                "3600 1970-01-01T00:00:00Z [] ",
		"schedule=timedelta(hours=1), start_date=datetime(2024, 1, 1, 0, 30)":                                       "3600 2024-01-01T00:30:00",
		"schedule=CronTriggerTimetable('0 1 * * *', timezone='Europe/Paris')":                                       "0 1 * * * Europe/Paris [] ",
		"schedule=DeltaTriggerTimetable(timedelta(hours=2)), catchup=False, start_date=datetime(2024, 1, 1, 0, 30)": "7200 2024-01-01T00:30:00",
		"schedule=[Dataset('s3://a'), Dataset('s3://b')]":                                                           "[s3://a s3://b] all",
		"schedule=Dataset('s3://a') | Dataset('s3://b')":                                                            "[s3://a s3://b] any",
		"schedule=Dataset('s3://a') | (Dataset('s3://b') & Dataset('s3://c'))":                                      "manual",
		"schedule='0 0 15W * *'":                                                                                    "manual",
	} {
		flow := plan(t, 2, "dags/d.py", withSettings(settings, "true")).Flows[0]
		d := flow.deployment
		got := strings.Join(strings.Fields(fmt.Sprintln(d.Schedule, strings.TrimSuffix(d.Timezone, "UTC"), d.AnchorDate, d.DatasetTriggers, d.DatasetCondition)), " ") + " "
		if len(flow.Manual) > 0 {
			got = "manual"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngot %q, want %q", settings, got, want)
		}
	}
}

// Without catch-up, Airflow 2 rounds an interval to the epoch. Airflow 3's DeltaTriggerTimetable never does.
func TestWhereAnIntervalCountsFrom(t *testing.T) {
	for _, c := range []struct {
		airflow             catalog.Version
		year, catchup, want string
	}{
		{2, "2024", "True", "2024-01-01T00:30"},
		{2, "2024", "False", "1970-01-01T00:00"},
		{3, "2024", "True", "2024-01-01T00:30"},
		{3, "2099", "False", "2099-01-01T00:30"},
	} {
		settings := "schedule=timedelta(hours=1), start_date=datetime(" + c.year + ", 1, 1, 0, 30), catchup=" + c.catchup
		if got := plan(t, c.airflow, "dags/d.py", withSettings(settings, "true")).Flows[0].deployment.AnchorDate; !strings.HasPrefix(got, c.want) {
			t.Errorf("Airflow %d, %s: got %q, want %s", c.airflow, settings, got, c.want)
		}
	}
}
