package check

import "dagwright/internal/python/rewrite"

// spellExtra returns how a file can write something that a fix needs beside the context. It uses only Airflow's public names.
func spellExtra(f *rewrite.File, name string) string {
	switch name {
	case "conf":
		return f.SpellAs("airflow.configuration", "conf", "airflow_conf")
	case "get_current_context":
		return f.Spell("airflow.sdk", name)
	case "pendulum":
		return f.SpellModule(name)
	}
	f.Define(name, func() string { return "def " + name + helperText(f, name) })
	return name
}

// helperText returns what follows the name in the definition of a function that a fix adds to the user's file.
func helperText(f *rewrite.File, name string) string {
	const timetables = "airflow.timetables.base"
	switch name {
	case "next_run_date":
		return `(dag, logical_date):
    """Return the logical date of the run that follows."""
    return dag.timetable.next_dagrun_info(
        last_automated_data_interval=` + f.Spell(timetables, "DataInterval") + `.exact(logical_date),
        restriction=` + f.Spell(timetables, "TimeRestriction") + `(earliest=None, latest=None, catchup=True),
    ).run_after
`
	case "following_schedule":
		return `(dag, date):
    """Return the first time on a DAG's schedule after a date."""
    date = ` + f.SpellModule("pendulum") + `.instance(date)
    since = ` + f.Spell(timetables, "TimeRestriction") + `(earliest=date, latest=None, catchup=True)
    start, end = dag.timetable.next_dagrun_info(last_automated_data_interval=None, restriction=since).data_interval
    return start if start > date else end
`
	case "previous_schedule":
		return `(dag, date):
    """Return the last time on a DAG's schedule before a date."""
    date = ` + f.SpellModule("pendulum") + `.instance(date)
    start, end = dag.timetable.infer_manual_data_interval(run_after=date)
    return end if end < date else start
`
	case "schedule_delta":
		return `(dag):
    """Return the time between a DAG's runs."""
    return ` + f.Spell("datetime", "timedelta") + `(seconds=dag.timetable.serialize()["delta"])
`
	case groupResults:
		return `(task_id, key="return_value"):
    """List the results of a task in a mapped group. If that ran once, Airflow 3 passes the one result itself."""
    ti = ` + spellExtra(f, "get_current_context") + `()["ti"]
    return [result for result in ti.xcom_pull(task_ids=[task_id], key=key) if result is not None] or None
`
	}
	instance := f.SpellModule("pendulum") + ".instance"
	return `(dag_run, events):
    """Return a run's data interval. As on Airflow 2, one that assets start spans the runs that updated them."""
    sources = [event.source_dag_run for found in events.values() for event in found]
    runs = [run for run in (dag_run, *sources) if run and run.data_interval_start]
    start = min((run.data_interval_start for run in runs), default=dag_run.run_after)
    end = max((run.data_interval_end for run in runs), default=dag_run.run_after)
    return ` + f.Spell(timetables, "DataInterval") + `(` + instance + `(start), ` + instance + `(end))
`
}
