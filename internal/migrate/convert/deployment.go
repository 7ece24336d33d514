package convert

import (
	"cmp"
	"fmt"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/dag/cron"
	"dagwright/internal/migrate/prefect/deploy"
)

const defaultActiveRuns = 16 // Airflow's max_active_runs_per_dag

// flowName makes a DAG's id acceptable to Prefect. Only an id that is partly unknown changes.
func flowName(id string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("/%&><{}", r) || r < ' ' {
			return '_'
		}
		return r
	}, id)
}

// setting returns one of a DAG's arguments, which default_args may also give, or None.
func setting(d *dag.DAG, name string) dag.Value {
	if a := d.Arguments.Get(name); a != nil && a.Value.Kind != dag.KindNone {
		return a.Value
	}
	if defaults := d.Arguments.Get("default_args"); defaults != nil && strings.HasSuffix(name, "_date") {
		if v, ok := defaults.Value.Field(name); ok {
			return v
		}
	}
	return dag.Value{Kind: dag.KindNone}
}

// planDeployment fills in a flow's deployment, and returns what keeps it from starting as the DAG did.
func (c *converter) planDeployment(flow *Flow) []finding {
	d := flow.DAG
	bare := deploy.Flow{FlowName: flowName(d.ID), Entrypoint: "flow.py:flow", ConcurrencyLimit: defaultActiveRuns}
	if description := setting(d, "description"); description.Kind == dag.KindString && !strings.Contains(description.Text, "{{") {
		bare.Description = c.masker.Text(description.Text)
	}
	for _, tag := range setting(d, "tags").Items {
		if tag.Kind == dag.KindString && !strings.Contains(tag.Text, "{{") {
			bare.Tags = append(bare.Tags, c.masker.Text(tag.Text))
		}
	}
	var trouble string
	if limit := setting(d, "max_active_runs"); limit.Kind == dag.KindInt {
		_, _ = fmt.Sscan(limit.Text, &bare.ConcurrencyLimit) // the reader wrote it
	} else if limit.Kind != dag.KindNone {
		trouble = "max_active_runs is not known until the file runs"
	}
	flow.deployment = bare
	if trouble = cmp.Or(schedule(flow), trouble); trouble == "" {
		if _, err := deploy.Build([]deploy.Flow{flow.deployment}); err != nil {
			trouble = err.Error()
		}
	}
	if trouble == "" {
		return nil
	}
	flow.deployment = bare
	return []finding{blocks(BlockSchedule, "", trouble, "Write the schedule or trigger in prefect.yaml by hand, and check the dates that a run gets.")}
}

// schedule sets a deployment's schedule and triggers, or says why it cannot.
func schedule(flow *Flow) (trouble string) {
	d, to := flow.DAG, &flow.deployment
	given := dag.Value{Kind: dag.KindNone}
	for _, name := range []string{"schedule", "schedule_interval", "timetable"} {
		if v := setting(d, name); v.Kind != dag.KindNone {
			given = v
		}
	}
	if d.Schedule.Kind == dag.ScheduleDefault && flow.airflow.RunsDaily() {
		given = dag.Value{Kind: dag.KindDuration, Text: "24h"}
	}
	to.Timezone = d.Schedule.Timezone
	if start := setting(d, "start_date"); given.Kind == dag.KindString && start.Kind == dag.KindUnknown && start.Doubt.Kind != dag.DoubtVolatile {
		return "the time zone of the schedule is that of start_date, which is not known"
	}
	return scheduleFrom(flow, given)
}

func scheduleFrom(flow *Flow, v dag.Value) (trouble string) {
	to := &flow.deployment
	argument := func(position int, names ...string) dag.Value {
		for _, name := range names {
			if field, ok := v.Field(name); ok {
				return field
			}
		}
		if position < len(v.Items) {
			return v.Items[position]
		}
		return dag.Value{}
	}
	switch class := bare(v.Text); {
	case v.Kind == dag.KindNone:
	case v.Kind == dag.KindString:
		to.Schedule = v.Text
		if parsed, err := cron.Parse(v.Text); err == nil && !strings.HasPrefix(v.Text, "@") && !isPlainCron(v.Text) {
			if standard, ok := parsed.Standard(); ok {
				to.Schedule = standard
			} else if len(strings.Fields(v.Text)) != 5 || strings.ContainsAny(strings.Fields(v.Text)[2], "Ww") {
				return "Prefect does not take the cron expression " + v.Text
			}
		}
	case v.Kind == dag.KindDuration:
		every(flow, v, flow.airflow.DatesByInterval())
	case v.Kind == dag.KindList:
		return assetTrigger(to, v.Items, "all")
	case v.Kind != dag.KindObject:
		return "the schedule is not known until the file runs"
	case class == "Asset":
		return assetTrigger(to, []dag.Value{v}, "all")
	case class == "AssetAll" || class == "AssetAny":
		return assetTrigger(to, v.Items, strings.ToLower(strings.TrimPrefix(class, "Asset")))
	case class == "CronTriggerTimetable" || class == "CronDataIntervalTimetable":
		zone := argument(1, "timezone")
		if zone.Kind == dag.KindObject && len(zone.Items) == 1 {
			zone = zone.Items[0]
		}
		if to.Timezone = zone.Text; zone.Kind != dag.KindString {
			return "the time zone of the schedule is not known"
		}
		return scheduleFrom(flow, argument(0, "cron"))
	case class == "DeltaDataIntervalTimetable" || class == "DeltaTriggerTimetable":
		delta := argument(0, "delta")
		if delta.Kind != dag.KindDuration {
			return "the time between runs is not a fixed length that is known"
		}
		every(flow, delta, class == "DeltaDataIntervalTimetable")
	case strings.HasSuffix(class, "OrTimeSchedule"):
		return cmp.Or(scheduleFrom(flow, argument(0, "timetable")), scheduleFrom(flow, argument(1, "assets", "datasets")))
	default:
		return "a schedule of the kind " + class + " has no translation"
	}
	return ""
}

// every schedules runs at a fixed distance. Without catch-up, data intervals count from the epoch, and not from the start date.
func every(flow *Flow, distance dag.Value, hasDataIntervals bool) {
	to, start := &flow.deployment, setting(flow.DAG, "start_date")
	length, _ := dag.Value{Kind: distance.Kind, Text: distance.Text}.Duration()
	to.Schedule, to.Timezone, to.AnchorDate = length.Seconds(), "", "1970-01-01T00:00:00Z"
	isFixed := (start.Kind == dag.KindTime || start.Kind == dag.KindString) && start.Doubt == nil
	if isFixed && (flow.DAG.CatchesUp(flow.airflow) || !hasDataIntervals) {
		to.AnchorDate = start.Text
	}
}

// isPlainCron reports whether an expression can stand as the user wrote it.
func isPlainCron(expression string) bool {
	return len(strings.Fields(expression)) == 5 && strings.Trim(expression, "0123456789*/,- ") == ""
}

func assetTrigger(to *deploy.Flow, assets []dag.Value, condition string) (trouble string) {
	for _, asset := range assets {
		name := assetName(asset)
		if name == "" {
			return "the condition on assets is nested, or names one that is not known"
		}
		to.DatasetTriggers = append(to.DatasetTriggers, name)
	}
	to.DatasetCondition = condition
	return ""
}

// assetName follows Asset.name in flowsteps/assets.py.
func assetName(asset dag.Value) string {
	for _, key := range []string{"name", "uri"} {
		if v, ok := asset.Field(key); ok && v.Kind == dag.KindString && bare(asset.Text) == "Asset" {
			return v.Text
		}
	}
	return ""
}
