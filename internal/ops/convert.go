package ops

import (
	"context"
	"fmt"

	"dagwright/internal/dag"
	"dagwright/internal/git"
	"dagwright/internal/migrate/convert"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/reader"
	"dagwright/internal/source"
)

// ConvertInput names the DAGs to convert, and where the project goes.
type ConvertInput struct {
	Path string `json:"path" jsonschema:"A DAG file, or a folder of them"`
	Destination
	Reading
	DryRun bool `json:"dry_run,omitempty" jsonschema:"Say what would be written, and write nothing"`
	Offset Int  `json:"offset,omitempty" jsonschema:"The first flow to list, from next_offset. All flows are converted whatever it is"`
	// Whole lifts the limits that keep an answer small enough for a model.
	Whole, Strict bool `json:"-"`
}

// Converted is a conversion. Entrypoints and files are relative to Directory.
type Converted struct {
	Directory string          `json:"output_directory"`
	DryRun    bool            `json:"dry_run,omitempty"`
	Flows     []*convert.Flow `json:"flows"`
	// Unread lists the files from which DAGs may be missing altogether.
	Unread []dag.Unknown `json:"unread"`
	Files  []string      `json:"files"`
	// Removed names the deployments that were taken out of prefect.yaml, as their flows are gone.
	Removed    []string `json:"removed_deployments,omitempty"`
	NextSteps  []string `json:"next_steps,omitempty"`
	NextOffset int      `json:"next_offset,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	Written

	strict, outdated bool
}

// Found reports, under Strict, whether anything is left for a person to convert or to merge.
func (c Converted) Found() bool {
	left := len(c.Unread)
	for _, flow := range c.Flows {
		left += len(flow.Manual)
	}
	return c.strict && (left > 0 || c.outdated)
}

// Convert is convert_dag.
func Convert() Op[ConvertInput, Converted] {
	return Op[ConvertInput, Converted]{About{
		Name: "convert_dag", Toolset: Migrate, Effect: WritesFiles,
		Description: "Convert Airflow DAGs to a Prefect project that behaves as they did, without running them. Tasks under bridged run their original code on Airflow's providers; those under manual fail when reached; work to do in Prefect is under setup. Sources and the user's edits are left alone.",
	}, (*Service).convert}
}

// planConversion reads the DAGs at a path and converts them in memory.
func planConversion(ctx context.Context, path string, reading Reading) (*reader.Result, *convert.Project, error) {
	from, err := reading.open(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	result, err := from.readToMigrate(ctx)
	if err != nil {
		if ctx.Err() == nil {
			err = Errorf(InvalidInput, "%v", err)
		}
		return nil, nil, err
	}
	defer result.Repo.Close()
	if len(result.DAGs) == 0 {
		why := "Name a DAG file, or a folder of them"
		if len(result.Unknowns) > 0 {
			first := result.Unknowns[0]
			why = dag.Place{File: first.File, Line: first.Line}.String() + ": " + first.Reason
		}
		return nil, nil, Errorf(NotFound, "No DAG was found in %q. %s", path, why)
	}
	project, err := convert.Plan(ctx, result, result.Given.Secrets()...)
	if err != nil && ctx.Err() == nil {
		err = Errorf(InvalidInput, "%v", err)
	}
	return result, project, err
}

func (*Service) convert(ctx context.Context, in ConvertInput) (Converted, error) {
	dir, err := in.locate(ctx)
	if err != nil {
		return Converted{}, err
	}
	result, project, err := planConversion(ctx, in.Path, in.Reading)
	if err != nil {
		return Converted{}, err
	}
	if dir == result.Base || project.Overlaps(dir) {
		return Converted{}, Errorf(InvalidInput, "%s is among the sources; choose a folder of its own for the project", in.Directory).With("field", "output_directory")
	}
	ignored, err := git.Ignored(ctx, project.Sources())
	if err != nil && ctx.Err() == nil {
		err = Errorf(InvalidInput, "Cannot tell which files git ignores, and their copies must stay out of git too: %v", err)
	}
	if err != nil {
		return Converted{}, err
	}
	project.KeepOutOfGit(ignored)
	project.Remote = git.RemoteOf(ctx, dir)
	out := Converted{Directory: dir, DryRun: in.DryRun, Flows: project.Flows, Unread: project.Unread, Files: project.Paths(), strict: in.Strict}
	if !in.Whole {
		out.shorten(in.Offset)
	}
	write := func(folder *source.Output) error {
		outcome, err := project.Write(folder)
		out.Removed, out.Warnings, out.outdated, out.LeftAlone = outcome.Removed, outcome.Warnings, outcome.Outdated, folder.LeftAlone
		return err
	}
	if in.DryRun {
		return out, blameFolder(source.TryOutput(dir, in.Overwrite, write))
	}
	err = out.write(ctx, dir, in.Overwrite, write)
	out.NextSteps = []string{
		"Work through MIGRATION.md.",
		"Install the packages with `uv sync`, and deploy with `uv run prefect --no-prompt deploy --all`. Schedules and triggers are off until you turn them on.",
	}
	if project.Remote.URL != "" {
		out.NextSteps = append(out.NextSteps, deploy.Project{Remote: project.Remote}.CodeStep())
	}
	return out, err
}

// shorten keeps the flows from offset on that fit in one answer, and at least one.
func (c *Converted) shorten(offset Int) {
	const mostSteps = 25
	all := c.Flows
	start := min(max(int(offset), 0), len(all))
	end := start
	c.Flows = []*convert.Flow{}
	for room := mostAnswerBytes * 4 / 5; end < len(all); end++ {
		flow, left := *all[end], 0
		flow.Manual, flow.Setup = keepFirst(flow.Manual, mostSteps, &left), keepFirst(flow.Setup, mostSteps, &left)
		flow.Bridged = keepFirst(flow.Bridged, mostSteps, &left)
		data, _ := encode(flow) // a fault shows when the whole answer is encoded
		if room -= len(data); room < 0 && end > start {
			break
		}
		c.Flows = append(c.Flows, &flow)
		if left > 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("%s has %d more steps, which MIGRATION.md lists.", flow.DAGID, left))
		}
	}
	if len(c.Flows) == len(all) {
		return
	}
	ready, left := 0, 0
	for _, flow := range all {
		if len(flow.Manual) == 0 {
			ready++
		}
	}
	c.Notes = append(c.Notes, fmt.Sprintf("%d of all %d flows have no manual step, and MIGRATION.md lists every one. These are flows %d to %d.", ready, len(all), start+1, end))
	if end < len(all) {
		c.NextOffset = end
		c.Notes = append(c.Notes, "For more, pass next_offset as offset, with dry_run.")
	}
	if c.Files = keepFirst(c.Files, graphPageSize, &left); left > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%d more files are not listed.", left))
	}
}
