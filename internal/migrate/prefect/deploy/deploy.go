// Package deploy writes prefect.yaml. Entries are built with the YAML library
// and spliced into the user's file as text, so every other byte of it stays.
// Schedules and triggers are always written disabled: a DAG and its flow must
// not both run before the user cuts over.
package deploy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"dagwright/internal/source"
)

// FileName is the name under which Prefect looks for deployments.
const FileName = "prefect.yaml"

// DefaultWorkPool is used when a flow names none.
const DefaultWorkPool = "default"

// Flow describes one deployment in the terms of the DAG that it replaces.
type Flow struct {
	FlowName         string         `json:"flow_name" jsonschema:"name of the flow; the deployment gets it in lower case, with dashes"`
	Entrypoint       string         `json:"entrypoint" jsonschema:"path/to/file.py:function, relative to the output directory"`
	Schedule         any            `json:"schedule,omitempty" jsonschema:"cron, a preset such as @daily or @once, an interval (seconds, 6h, PT6H, timedelta(hours=6)) or an RRULE"`
	Timezone         string         `json:"timezone,omitempty" jsonschema:"IANA time zone of the schedule; default UTC"`
	AnchorDate       string         `json:"anchor_date,omitempty" jsonschema:"ISO date or time from which an interval counts: the DAG's start_date"`
	Parameters       map[string]any `json:"parameters,omitempty" jsonschema:"default values of the flow's parameters, of any JSON type"`
	Description      string         `json:"description,omitempty"`
	Tags             []string       `json:"tags,omitempty"`
	ConcurrencyLimit int            `json:"concurrency_limit,omitempty" jsonschema:"most runs at once: the DAG's max_active_runs"`
	DatasetTriggers  []string       `json:"dataset_triggers,omitempty" jsonschema:"URIs of the datasets or assets whose updates start a run"`
	DatasetCondition string         `json:"dataset_condition,omitempty" jsonschema:"all (default, as for a list in Airflow) or any"`
	WorkPool         string         `json:"work_pool,omitempty" jsonschema:"work pool to run on; default: default"`
}

// Deployment is a checked entry of prefect.yaml.
type Deployment struct {
	Name string

	flow     Flow
	entry    entry
	warnings []string
}

// Build checks flows and turns them into deployments.
func Build(flows []Flow) ([]Deployment, error) {
	var all []Deployment
	owner := map[string]string{}
	for i, f := range flows {
		d, err := build(f)
		if err != nil {
			return nil, fmt.Errorf("flows[%d] (%s): %w", i, f.FlowName, err)
		}
		if other, taken := owner[d.Name]; taken {
			return nil, fmt.Errorf("flows %q and %q would both be deployed as %q; rename one", other, f.FlowName, d.Name)
		}
		owner[d.Name] = f.FlowName
		all = append(all, d)
	}
	return all, nil
}

func build(f Flow) (Deployment, error) {
	f.FlowName = strings.TrimSpace(f.FlowName)
	if f.WorkPool == "" {
		f.WorkPool = DefaultWorkPool
	}
	if err := errors.Join(checkName("flow_name", f.FlowName), checkName("work_pool", f.WorkPool)); err != nil {
		return Deployment{}, err
	}
	var err error
	if f.Entrypoint, err = cleanEntrypoint(f.Entrypoint); err != nil {
		return Deployment{}, err
	}
	if f.ConcurrencyLimit < 0 {
		return Deployment{}, fmt.Errorf("concurrency_limit is %d; give a positive number, or leave it out", f.ConcurrencyLimit)
	}

	d := Deployment{Name: strings.ToLower(strings.NewReplacer("_", "-", " ", "-").Replace(f.FlowName)), flow: f}
	d.entry = entry{Name: text(d.Name), Description: text(f.Description), Entrypoint: text(f.Entrypoint)}
	d.entry.WorkPool.Name = text(f.WorkPool)
	for _, tag := range f.Tags {
		d.entry.Tags = append(d.entry.Tags, text(tag))
	}
	if f.ConcurrencyLimit > 0 {
		d.entry.ConcurrencyLimit = queueBeyond(f.ConcurrencyLimit)
	}
	if len(f.Parameters) > 0 {
		if d.entry.Parameters, err = d.parameter("parameters", f.Parameters); err != nil {
			return Deployment{}, err
		}
	}
	return d, errors.Join(d.addSchedule(), d.addDatasetTrigger())
}

// checkName refuses what Prefect refuses in the name of a flow, deployment or
// work pool, and braces, which prefect.yaml would take for a template.
func checkName(field, name string) error {
	if name == "" {
		return fmt.Errorf("%s is required", field)
	}
	if strings.ContainsAny(name, "/%&><{}") || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%s %q cannot hold / %% & > < { } or control characters; choose another", field, name)
	}
	return nil
}

func cleanEntrypoint(entrypoint string) (string, error) {
	entrypoint = strings.ReplaceAll(strings.TrimSpace(entrypoint), `\`, "/")
	file, function, _ := strings.Cut(entrypoint, ":")
	isModulePath := entrypoint == file && strings.Contains(file, ".") && isDotted(file) && !strings.HasSuffix(file, ".py")
	switch {
	case isModulePath:
		return entrypoint, nil
	case !isDotted(function) || file == "" || path.IsAbs(file):
		return "", fmt.Errorf("entrypoint %q must be FILE.py:FUNCTION, with FILE relative to the output directory", entrypoint)
	}
	return path.Clean(file) + ":" + function, nil
}

func isDotted(name string) bool {
	return !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
		return part == "" || strings.ContainsFunc(part, func(r rune) bool {
			return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
	})
}

func (d *Deployment) warn(format string, args ...any) {
	d.warnings = append(d.warnings, d.Name+": "+fmt.Sprintf(format, args...))
}

// Warnings names what will not behave as the flows' descriptions may suggest.
func Warnings(deployments []Deployment) []string {
	var all []string
	for _, d := range deployments {
		all = append(all, d.warnings...)
	}
	return all
}

// WarnOfMissingFlows is for deployments whose flows someone else is to write.
func WarnOfMissingFlows(out *source.Output, written []Deployment) {
	for i, d := range written {
		if file, _, _ := strings.Cut(d.flow.Entrypoint, ":"); strings.HasSuffix(file, ".py") && !out.Exists(file) {
			written[i].warn("%s does not exist yet; `prefect deploy` needs it", file)
		}
	}
}

// Write merges deployments into the folder's prefect.yaml and returns those
// that it now holds. An entry that the user wrote or edited is left alone.
func Write(out *source.Output, project Project, deployments []Deployment) ([]Deployment, error) {
	current, err := out.Read(FileName)
	if err != nil {
		return nil, err
	}
	merged, written, err := Merge(out, current, project, deployments)
	if err != nil {
		return nil, err
	}
	if string(merged) == string(current) {
		return written, nil
	}
	return written, out.Replace(FileName, merged)
}

// NextSteps says how to deploy, and how to turn on what was written disabled.
func NextSteps(project Project, deployments []Deployment) []string {
	var pools, steps, cutOver []string
	for _, d := range deployments {
		if !slices.Contains(pools, d.flow.WorkPool) {
			pools = append(pools, d.flow.WorkPool)
		}
		cutOver = append(cutOver, d.cutOver()...)
	}
	steps = append(steps, "Point the CLI at your server: `prefect config set PREFECT_API_URL=...`, or `prefect cloud login`.")
	for _, pool := range pools {
		steps = append(steps, fmt.Sprintf("Unless it exists, create the work pool: `prefect work-pool create %s --type process`.", ShellWord(pool)))
	}
	steps = append(steps, "From the folder that holds prefect.yaml: `prefect --no-prompt deploy --all`.")
	for _, pool := range pools {
		steps = append(steps, fmt.Sprintf("Start a worker: `prefect worker start --pool %s`.", ShellWord(pool)))
	}
	steps = append(steps, project.CodeStep())
	return append(steps, cutOver...)
}

func (d Deployment) cutOver() []string {
	var steps []string
	run := fmt.Sprintf("`prefect deployment run %s`", ShellWord(d.flow.FlowName+"/"+d.Name))
	if len(d.entry.Schedules) > 0 {
		steps = append(steps, fmt.Sprintf("The schedule of %s is off. To turn it on, pause the DAG in Airflow, set `active: true` in prefect.yaml and deploy again.", d.Name))
	}
	if len(d.entry.Triggers) > 0 {
		steps = append(steps, fmt.Sprintf("The trigger of %s is off. To turn it on, pause the DAG in Airflow, set `enabled: true` in prefect.yaml and deploy again.", d.Name))
	}
	if len(d.flow.DatasetTriggers) > 0 {
		steps = append(steps, fmt.Sprintf("Each producer of a dataset of %s must announce it, with `@materialize(URI)` or `emit_event(event=%q, resource={\"prefect.resource.id\": URI})`.", d.Name, DatasetEvent))
	}
	switch presetOf(d.flow.Schedule) {
	case "@once":
		steps = append(steps, "@once needs no schedule. Start its one run with "+run+".")
	case "@continuous":
		steps = append(steps, "Once the trigger is on, each run starts the next. Start the first with "+run+".")
	}
	return steps
}

// ShellWord quotes text, if need be, for a command that is shown to the user.
func ShellWord(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	}) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
