package catalog

import (
	"strings"
	"sync"
)

// Fate returns the releases in which a dotted name can be imported, and where the newest release has it or the thing
// that replaced it. The lifetime is empty for a name of which nothing is known, and the home if it stays or has no successor.
func Fate(dotted string) (lifetime Lifetime, home string) {
	dot := strings.LastIndexByte(dotted, '.')
	if dot < 0 || !strings.HasPrefix(dotted, "airflow.") {
		return "", ""
	}
	if lifetime, home = fact("name", dotted); lifetime == "" {
		lifetime = offered(dotted[:dot], dotted[dot+1:])
	}
	if home == "" && lifetime.Ended() {
		home = replacement(dotted, dotted[dot+1:])
	}
	return lifetime, expand(home)
}

// offered is the lifetime of a name that has no fact of its own.
func offered(module, name string) Lifetime {
	if module == "airflow.www" || strings.HasPrefix(module, "airflow.www.") {
		return FlaskViews
	}
	if provider, _, _ := strings.Cut(strings.TrimPrefix(module, providers), "."); Module(providers + provider).Ended() {
		return "" // it came with Airflow 2, and is not catalogued now that it must be installed
	}
	if submodule := Module(module + "." + name); submodule != "" {
		return submodule
	}
	// A provider may have come to pass a class on in a way that the probe cannot see, so only an early end counts.
	for line := range linesOf(table, name) {
		modules, _, _ := strings.Cut(line[len(name)+1:], "\t")
		if own, _ := Names(modules).value(abbreviate(module)); own != "" && !Newest.Has(Lifetime(own)) && strings.HasPrefix(module, providers) {
			return Lifetime(own)
		}
	}
	return Module(module)
}

func replacement(dotted, name string) string {
	inProvider := strings.Replace(dotted, "airflow.kubernetes.", providers+"cncf.kubernetes.", 1)
	switch class := Lookup(dotted); {
	case inProvider != dotted && strings.HasSuffix(string(Module(strings.TrimSuffix(inProvider, "."+name))), "-"):
		return inProvider
	case SQLConnectionKeyword(name) != "":
		return providers + "common.sql.operators.sql.SQLExecuteQueryOperator"
	case name == "SimpleHttpOperator":
		return providers + "http.operators.http.HttpOperator"
	case dotted == "airflow.utils.timezone.make_aware":
		return "airflow.sdk.timezone.coerce_datetime"
	case dotted == "airflow.utils.timezone.local_timezone":
		return "pendulum.local_timezone"
	case dotted == "airflow.utils.timezone.parse_timezone":
		return "pendulum.timezone"
	case name == "TemporaryDirectory":
		return "tempfile.TemporaryDirectory"
	case strings.HasPrefix(dotted, "airflow.compat.functools."):
		return "functools." + name
	case class == nil || class.Lifetime.Ended():
		return ""
	case class.From("airflow.sdk") != "":
		return "airflow.sdk." + class.Name
	default:
		return class.Path()
	}
}

// oldSQLOperators are those that SQLExecuteQueryOperator replaced.
const oldSQLOperators Names = "JdbcOperator,MsSqlOperator,MySqlOperator,OracleOperator,PostgresOperator,SnowflakeOperator," +
	"SqliteOperator,TrinoOperator,VerticaOperator"

// SQLConnectionKeyword returns what conn_id was called by an operator that SQLExecuteQueryOperator replaced, or "".
// Its default was that name with "default" for "conn_id".
func SQLConnectionKeyword(class string) string {
	if !oldSQLOperators.Has(class) {
		return ""
	}
	return strings.ToLower(strings.TrimSuffix(class, "Operator")) + "_conn_id"
}

// IsOldSQLKeyword reports whether one of those operators took a keyword.
func IsOldSQLKeyword(name string) bool {
	for class := range oldSQLOperators.All() {
		if named := Named(class); len(named) > 0 && named[0].Params.Has(name) {
			return true
		}
	}
	return false
}

// KeywordSuccessor returns the keyword that takes the value of a removed one, or "" if it can simply be left out.
// known is false for any other, which needs a person.
func KeywordSuccessor(name string) (successor string, known bool) {
	successor, known = keywordSuccessors()[name]
	return successor, known
}

var keywordSuccessors = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"schedule_interval": "schedule", "timetable": "schedule", "concurrency": "max_active_tasks", "fail_stop": "fail_fast",
		"default_view": "", "orientation": "", "full_filepath": "",

		"provide_context": "", "task_concurrency": "max_active_tis_per_dag", "execution_date": "logical_date",
		"use_task_execution_date": "use_task_logical_date", "use_task_execution_day": "use_task_logical_date",
		"skip_exit_code": "skip_on_exit_code", "node_selectors": "node_selector", "polling_interval": "poke_interval",
		"resources": "container_resources", "xcom_push": "do_xcom_push",
	}
})

// Member returns the releases in which what a task gets as dag, dag_run or ti has an attribute.
func Member(of, name string) Lifetime {
	lifetime, _ := fact("member", of+"."+name)
	return lifetime
}

// Provider returns the package that installs a dotted name, or "" for Airflow's own and for one that is not catalogued.
func Provider(dotted string) string {
	rest, ok := strings.CutPrefix(dotted, providers)
	parts := strings.Split(rest, ".")
	for n := 1; ok && n <= len(parts); n++ {
		if Module(providers+strings.Join(parts[:n], ".")+".get_provider_info") != "" {
			return "apache-airflow-providers-" + strings.Join(parts[:n], "-")
		}
	}
	return ""
}

// Ended reports whether some release had it and the newest does not.
func (l Lifetime) Ended() bool { return l != "" && !strings.HasSuffix(string(l), "-") }
