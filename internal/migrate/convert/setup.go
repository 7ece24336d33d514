package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/prose"
	"dagwright/internal/redact"
)

const importCommand = "python -m flowsteps --connections connections.json --variables variables.json"

// pinSteps names the libraries that the code imports and the repository pins. The project does not
// take those pins itself, as an old one may not install beside Prefect.
func (c *converter) pinSteps(closure []*module) (steps []SetupStep) {
	for _, m := range closure {
		for _, dotted := range m.foreign {
			name := distribution(dotted)
			if name == "" || strings.HasPrefix(name, unlisted) || c.repo.Release(name) == "" {
				continue
			}
			release := c.repo.Release(name)
			step := SetupStep{
				"package", name, "The DAGs ran on " + name + " " + release + ", and the project takes the newest. Try that before you cut over, or pin the old one if Prefect allows it.",
				"uv add " + name + "==" + release,
			}
			if !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// setupSteps lists what must be done before a flow's first run.
func (c *converter) setupSteps(flow *Flow, deployment string) []SetupStep {
	d := flow.DAG
	steps := []SetupStep{{"work-pool", deploy.DefaultWorkPool, "Create the work pool, unless it exists.", "prefect work-pool create " + deploy.DefaultWorkPool + " --type process"}}
	add := func(kind, name, description, command string) {
		if step := (SetupStep{kind, name, description, command}); !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	saveSecret := func(block string) string {
		return `python -c 'import getpass; from prefect.blocks.system import Secret; Secret(value=getpass.getpass()).save("` + block + `")'`
	}
	for _, name := range flow.Variables {
		description := fmt.Sprintf("Set the variable %s in Prefect, or as AIRFLOW_VAR_%s on the worker.", name, strings.ToUpper(name))
		if redact.SensitiveKey(name) {
			add("variable", name, description, saveSecret(blockName("var-"+name)))
		} else {
			add("variable", name, description, "prefect variable set "+variableName(name)+" VALUE")
		}
	}
	for _, id := range flow.Connections {
		add("connection", id, fmt.Sprintf("Save the URI or JSON of the connection %s in a Secret block, or as AIRFLOW_CONN_%s on the worker.", id, strings.ToUpper(id)), saveSecret(blockName("conn-"+id)))
	}
	if len(flow.Variables)+len(flow.Connections) > 0 && !has(flow.reached, needUnlisted) {
		add("import", "settings", "Or export all connections and Variables from Airflow as JSON, and import them in one go.", importCommand)
	}
	if places := subjects(flow.reached, needUnlisted); places != nil {
		add("review", "", "The Variables and connections above may not be all: a name is worked out at "+prose.Some(places, 5)+". Import all of Airflow's, to be sure.", importCommand)
	}
	for _, id := range subjects(flow.reached, needDatabase) {
		steps = append(steps, databaseStep(id))
	}
	for _, reason := range subjects(flow.reached, needLoadedGraph) {
		add("review", "", "The flow makes its graph when it is loaded, as the DAG did, so it could not be checked here: "+reason+". Compare the first run with Airflow's.", "")
	}
	for _, name := range subjects(flow.reached, needSecret) {
		add("secret", name, "A secret that was written in the source is now looked up. Save it in the Secret block "+name+".", saveSecret(name))
	}
	for _, name := range subjects(flow.reached, needKeyFile) {
		add("file", name, name+" holds keys and was not copied. Put it on the worker, at the same place in the project.", "")
	}
	for _, what := range subjects(flow.reached, needWorker) {
		add("worker", "", "The code uses "+what+". Provide it on the worker, or change the code.", "")
	}
	for _, key := range subjects(flow.reached, needHistory) {
		add("history", key, key+" knows only runs in Prefect, so it is None in the first. Check that the code copes, or make one run by hand first.", "")
	}
	for _, what := range subjects(flow.reached, needAutomation) {
		add("automation", "", "Create an automation in Prefect that "+what+".", "")
	}
	for _, t := range d.Tasks {
		if pool := t.Arguments.Get("pool"); pool != nil && pool.Value.Kind != dag.KindNone && pool.Value.Text != "default_pool" {
			name := cmp.Or(pool.Value.Text, "POOL")
			add("limit", name, "Create a concurrency limit with the slots of the pool "+name+". Until it exists, its steps are not limited.", "prefect gcl create "+deploy.ShellWord(name)+" --limit SLOTS")
		}
		if limit := cmp.Or(t.Arguments.Get("max_active_tis_per_dag"), t.Arguments.Get("task_concurrency")); limit != nil && limit.Value.Kind == dag.KindInt {
			name := d.ID + "." + t.ID
			add("limit", name, "Create the limit on "+t.ID+" across runs.", "prefect gcl create "+deploy.ShellWord(name)+" --limit "+limit.Value.Text)
		}
		if isSet(t, "executor_config") || isSet(t, "executor") {
			add("worker", "executor", "Tasks had an executor or executor_config of their own. All steps now run on the flow's worker, so give its work pool that image, those secrets and those resources.", "")
		}
		if queue := t.Arguments.Get("queue"); queue != nil && queue.Value.Kind == dag.KindString && queue.Value.Text != "default" {
			add("worker", queue.Value.Text, "Tasks ran on the queue "+queue.Value.Text+". All steps now run on the flow's worker, so give it a work pool that has what they need.", "")
		}
	}
	for _, link := range c.result.Links {
		owner, target := link.Owner(), link.Target().DAG
		switch {
		case owner.DAG != d.ID:
		case link.Kind == dag.LinkTrigger:
			add("flow", target, "Deploy the flow "+cmp.Or(target, "that it triggers")+" too: "+owner.Task+" starts it.", "")
		case link.Kind == dag.LinkSensor:
			add("flow", target, "Cut over "+cmp.Or(target, "the DAG that it waits for")+" first, and convert it together with this one: "+owner.Task+" sees only runs in Prefect that carry a logical_date tag.", "")
		case link.Kind == dag.LinkMarker:
			add("flow", target, "Running this flow again no longer clears "+target+". Run that again by hand.", "")
		}
	}
	if d.Schedule.Assumed {
		add("schedule", "", "The schedule rests on a setting that was taken as unset. Check it in prefect.yaml, or convert again with --var or --env.", "")
	}
	if flow.deployment.Schedule != nil && flow.DAG.CatchesUp(flow.airflow) {
		add("backfill", "", "Prefect does not catch up. Start a run for each tick of the schedule that you miss.",
			"python "+support.RunsFile+" backfill "+deploy.ShellWord(flow.deployment.FlowName+"/"+deployment)+" FIRST_DATE LAST_DATE")
	}
	if flow.deployment.Schedule != nil || flow.deployment.DatasetTriggers != nil {
		add("cut-over", "", "The schedule or trigger is off. Pause the DAG in Airflow, turn it on in prefect.yaml, and deploy.", "prefect --no-prompt deploy --name "+deploy.ShellWord(deployment))
	}
	return steps
}
