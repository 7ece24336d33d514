package convert

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// expectWhyNot requires the plain form if the reason is empty.
func expectWhyNot(t *testing.T, source, reason string) {
	t.Helper()
	flow := plan(t, 2, "dags/d.py", source).Flows[0]
	if got := strings.Join(flow.NotPlain, "; "); !strings.Contains(got, reason) || (flow.Form == FormPlain) != (reason == "") || (got == "") != (reason == "") {
		t.Errorf("%s\ngot the %s form, since %q; want %q", strings.TrimPrefix(source, preamble), flow.Form, got, reason)
	}
}

func dagWith(settings, tasks string) string {
	return strings.Replace(inDAG(tasks), "schedule=None", "schedule=None, "+settings, 1)
}

const (
	oneCommand = "BashOperator(task_id='t', bash_command='true')"
	earlier    = "@task\ndef a(): return 1\n"
	withParam  = "from airflow.models import Param\n"
)

// classic is a PythonOperator that follows the task a.
func classic(function, arguments string) string {
	return earlier + function + "\na() >> PythonOperator(task_id='t', python_callable=f, " + arguments + ")"
}

func TestADAGsSettingsBecomeTheFlows(t *testing.T) {
	for settings, want := range map[string]string{
		"max_active_tasks=2":                                   "IsolatedTaskRunner(airflow=2, max_workers=2)",
		"end_date=datetime(2030, 1, 1)":                        `@dated(end_date="2030-01-01")`,
		"start_date=datetime.now()":                            "@dated(start_date=datetime.now())",
		"dagrun_timeout=timedelta(1)":                          "timeout_seconds=86400",
		"params={'n': [1]}":                                    "n: list = [1]",
		"params={'n': Param(2, type='number', maximum=9)}":     "n: Annotated[int | float, Field(le=9)] = 2",
		"params={'n': Param(enum=['a', 'b'])}":                 `*, n: Literal["a", "b"]):`,
		"params={'n': Param(time.time(), type='number')}":      "n: int | float = time.time()",
		"default_args={'retries': 3, 'retry_delay': 2}":        "@task(retries=3, retry_delay_seconds=2)",
		"default_args={'email': 'a@example.com'}":              "on_failure=[email_alert('a@example.com')]",
		"default_args={'execution_timeout': timedelta(0, 90)}": "timeout_seconds=90",
	} {
		expectText(t, plan(t, 2, "dags/d.py", withParam+dagWith(settings, oneCommand)), "d.py", want)
	}
	for settings, reason := range map[string]string{
		"params={'wait_for': 1}":                          "param wait_for has a name",
		"params={'password': 'hunter2-Qx7'}":              "may be a secret",
		"params={'n': Variable.get('n', 1)}":              "not known",
		"params={'n': Param('a', format='date')}":         "keyword format",
		"default_args={'depends_on_past': 1}":             "argument depends_on_past",
		"on_failure_callback=lambda c: print(c['ti'])":    "reads ti from the context",
		"default_args={'on_failure_callback': print}":     "not a function of the project",
		"default_args={'retries': len(os.listdir())}":     "retries that are not known",
		"jinja_environment_kwargs={'trim_blocks': True}":  "argument jinja_environment_kwargs",
		"default_args={'end_date': datetime(2030, 1, 1)}": "",
	} {
		expectWhyNot(t, withParam+dagWith(settings, oneCommand), reason)
	}
}

func TestPlainFormIsUsedOnlyWhereItIsTheSame(t *testing.T) {
	const (
		group    = "from airflow.utils.task_group import TaskGroup\n"
		commands = "x, y = None, None\nleft = BashOperator(task_id='l', bash_command='ls')\nright = BashOperator(task_id='r', bash_command='ls')\n"
		chooses  = "@task.branch\ndef b(): return 'l' if os.listdir() else 'r'\n" + commands + "b() >> [left, right]\n"
		pulls    = "@task\ndef b(ti=None):\n    print(ti.xcom_pull(%s))\n"
	)
	pull := func(arguments, order string) string {
		return earlier + strings.Replace(pulls, "%s", arguments, 1) + order
	}
	for source, want := range map[string]string{
		group + "with TaskGroup('g') as g:\n    " + oneCommand + "\ng >> BashOperator(task_id='b', bash_command='ls')": "",
		group + "with TaskGroup('g', default_args={'n': 1}):\n    " + oneCommand:                                       "under a condition",
		group + "with TaskGroup('g') as g:\n    " + oneCommand + "\nprint(g.group_id)":                                 "uses g,",

		"t = " + oneCommand + "\nt.retries = 3":                                                               "uses t,",
		"def make(): return " + oneCommand + "\nmake()":                                                       "made by a function",
		"@task\ndef t(n): pass\nn = 1\nt(n)\nn = 2":                                                           "n, which is set again later",
		"@task\ndef t(): pass\nt()\ndef other(): return t":                                                    "uses t,",
		"BashOperator(task_id='t', bash_command='echo $AIRFLOW_CTX_DAG_OWNER')":                               "owner",
		"BashOperator(task_id='t', bash_command='echo {{ prev_start_date_success }}')":                        "reads prev_start_date_success",
		"BashOperator(task_id='t', bash_command='echo {{ dag.description }}')":                                "reads dag.description",
		earlier + "a() >> BashOperator(task_id='t', bash_command='echo {{ ti.xcom_pull(\"a\") | upper }}')":   "reads ti.xcom_pull",
		"@task\ndef t(**context): return str(context)\nt()":                                                   "passes the context on",
		"@task\ndef t(**context): return context[os.getenv('KEY')]\nt()":                                      "passes the context on",
		"def f(c): return c['dag_run'].get_task_instances()\n@task\ndef t(**context): f(context)\nt()":        "reads dag_run.get_task_instances",
		"def f(ti): ti.xcom_push('k', 1)\n@task\ndef t(ti=None): f(ti)\nt()":                                  "other code may use",
		"@task(trigger_rule='one_failed')\ndef t(): pass\nt()":                                                "trigger rule one_failed",
		earlier + "@task(trigger_rule='all_done')\ndef t(n): pass\nt(a())":                                    "takes results",
		earlier + "@task\ndef t(n): pass\nt(f'{a()}')":                                                        "takes a result of a",
		earlier + "@task\ndef t(n): pass\nt(a()['k'])":                                                        "takes a result of a",
		earlier + "from airflow import XComArg\n@task\ndef t(n): pass\nx = " + oneCommand + "\nt(XComArg(x))": "uses XComArg,",
		"@task\ndef t(n, m): pass\nt.expand(n=[1], m=[2])":                                                    "is mapped",
		"last = None\nfor n in 'ab':\n    t = BashOperator(task_id=n, bash_command='ls')\n    print(t, last)": "does more in a loop",

		"for n in 'ab':\n    PythonOperator(task_id=n, python_callable=lambda f: f(), op_args=[lambda: n])":         "last value of n",
		"for n in 'ab':\n    BashOperator(task_id=n, bash_command='ls')\nBashOperator(task_id='t', bash_command=n)": "uses n,",

		pull("'a'", "a() >> b()"):             "",
		pull("'a'", "a()\nb()"):               "pulls something other", // a may not have run
		pull("'a', key='k'", "a() >> b()"):    "pulls something other",
		pull("['a']", "a() >> b()"):           "pulls something other",
		pull("'a', default=1", "a() >> b()"):  "pulls something other",
		pull("os.getenv('ID')", "a() >> b()"): "pulls something other",

		chooses: "",
		chooses + "[left, right] >> BashOperator(task_id='j', bash_command='ls', trigger_rule='none_failed')": "",
		chooses + "[left, right] >> BashOperator(task_id='j', bash_command='ls')":                             "do not simply end or join", // it is always skipped
		chooses + "left >> BashOperator(task_id='j', bash_command='ls', trigger_rule='all_done')":             "runs in any case",
		strings.Replace(chooses, "'r'\n", "os.getenv('ID')\n", 1):                                             "may choose something other",
		"@task.short_circuit\ndef s(): pass\n" + commands + "s() >> left\ns() >> right":                       "beside other tasks that do",
	} {
		expectWhyNot(t, inDAG(source), want)
	}
}

func TestPlainFormKeepsNamesCommentsAndStrings(t *testing.T) {
	got := plan(t, 2, "dags/d.py", `"""Orders."""
from datetime import datetime, timedelta

from airflow.decorators import dag, task
from airflow.operators.empty import EmptyOperator

default_args = {"retries": 2, "retry_delay": timedelta(minutes=1)}


@dag(start_date=datetime(2024, 1, 1), schedule=None, default_args=default_args)
def orders():
    """Load the orders."""
    # One query.
    @task(task_id="fetch")
    def extract():
        return """SELECT
        1"""

    @task(retries=0)
    def load(query, table, **context):
        print(query, table, context["ds"])

    query = extract()  # Text, not rows.
    load(query, table="sales") >> EmptyOperator(task_id="end")


orders()
`).Files["d.py"].Data
	want := `"""Orders."""
from datetime import datetime

from prefect import flow, task

from flowsteps.plain import IsolatedTaskRunner, dated


# One query.
@task(name="fetch", retries=2, retry_delay_seconds=60)
def extract():
    return """SELECT
        1"""


@task
def load(query, table, ds):
    print(query, table, ds)


# The task runner gives each try a process, masks secrets, and lets a retried run resume.
@flow(name="orders", task_runner=IsolatedTaskRunner(airflow=2))
@dated(start_date="2024-01-01")
def orders(logical_date: datetime | None = None):
    """Load the orders."""
    ds = logical_date.strftime("%Y-%m-%d")
    # Text, not rows.
    query = extract.submit()
    return load.submit(query, table="sales", ds=ds)
`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestAPlainFlowIsDatedByItsIntervalOnAirflow2(t *testing.T) {
	for schedule, want := range map[string]string{
		"'0 6 * * 1-5'": `@dated(cron="0 6 * * 1-5")`, "'@monthly', catchup=False": `@dated(cron="@monthly", catchup=False)`,
		"timedelta(minutes=90)": "@dated(minutes=90)", "None": "@dated()", "'@once'": "Pipeline(",
	} {
		source := strings.Replace(inDAG("BashOperator(task_id='t', bash_command='echo {{ ds }}')"), "None", schedule, 1)
		expectText(t, plan(t, 2, "dags/d.py", source), "d.py", want)
	}
}

func TestAFunctionTakesByParametersWhatItTookFromTheContext(t *testing.T) {
	for source, want := range map[string][]string{
		classic("def f(n, m): pass", "op_args=(1,), op_kwargs={'m': '{{ ds }}'}"):         {"f.submit(1, m=ds, wait_for=[a_future])"},
		classic("def f(**k): print(k['n'])", "op_kwargs={'n': [1]}"):                      {"def f(n): print(n)", "f.submit(n=[1], "},
		classic("def f(n): pass", "op_kwargs=dict(n=1)"):                                  {"f.submit(**dict(n=1), "},
		classic("def f(): pass", "op_kwargs={'n': 1}"):                                    {"@with_context\ndef f():"}, // Airflow leaves n out
		classic("def f(n): pass", "op_args=['{{ var.value.n }}']"):                        {"def t():\n    return f(render('{{ var.value.n }}'))"},
		classic("def f(n): pass", "op_args=[Variable.get('n')]"):                          {"f(render(Variable.require('n')))"}, // it may hold a template
		classic("def f(**k):\n    k = {'ds': 1}\n    print(k['ds'])", ""):                 {"@with_context\ndef f(**k):"},
		"@task\ndef t(n): pass\nt.expand(n=['{{ ds }}'])":                                 {"return t.map(n=[ds])"},
		classic("def f(\n    n,  # how many\n    **k,\n): print(k['ds'])", "op_args=[1]"): {"def f(\n    # how many\n    n,\n    ds,\n):"},
		classic("def f(n): pass", "op_args=['a\\n']"):                                     {`f.submit("a", `},
		classic("def f(**k):\n    ds = 1\n    print(k['ds'], ds)", ""):                    {"@with_context\ndef f(**k):"},
		classic("def f(): return os\ng = f", "do_xcom_push=False"):                        {"def t():\n    f()\n"},
		classic("def f(ti):\n    n = 1\n    ti.xcom_push('k', n)\n    print(n)", ""):      {"    n = 1\n    print(n)\n    return n\n"},
		classic("def f(ti):\n    ti.xcom_push('k', 1)", ""):                               {"def f():\n    return 1\n"},
		classic("def f(ti):\n    ti.xcom_push('k', 1)\n    return 1, 2", ""):              {"results['k'] = 1\n    return results.including((1, 2))\n"},
		classic("def f(n, m=2, **context):\n    ti = context['ti']\n    rows = ti.xcom_pull('a')\n    print(rows, context['ds'])", "op_kwargs={'n': 1}"): {
			"def f(n, m=2, *, rows, ds):\n    print(rows, ds)", "f.submit(n=1, rows=a_future, ds=ds)",
		},
	} {
		expectText(t, plan(t, 2, "dags/d.py", inDAG(source)), "d.py", want...)
	}
}

func TestAFunctionOfAnotherFileStaysAsItIs(t *testing.T) {
	const helper = "from airflow.operators.bash import BashOperator\n\ndef load(table, **context):\n    print(context['ds'])\n\ndef other(): return BashOperator\n"
	project := plan(t, 2, "dags/d.py", "import etl\n"+inDAG("PythonOperator(task_id='users', python_callable=etl.load, op_args=['users'])"), "dags/etl.py", helper)
	expectText(t, project, "d.py", "@task\ndef users(ds):\n    return etl.load('users', ds=ds)\n", "return users.submit(ds)")
	expectText(t, project, "etl.py", "def load(table, **context):\n    print(context['ds'])")
}

func TestAllOfAFilesDAGsArePlainOrNone(t *testing.T) {
	const second = "with DAG('other', schedule=None):\n    BashOperator(task_id='t', bash_command='ls'%s)\n"
	expectText(t, plan(t, 2, "dags/d.py", inDAG(oneCommand)+strings.Replace(second, "%s", "", 1)), "d.py", "return t.submit()", "return t_task.submit()")
	expectWhyNot(t, inDAG(oneCommand)+strings.Replace(second, "%s", ", depends_on_past=True", 1), "depends_on_past")
}
