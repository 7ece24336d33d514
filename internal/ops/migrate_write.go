package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"dagwright/internal/git"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/migrate/prefect/report"
	"dagwright/internal/migrate/prefect/scaffold"
	"dagwright/internal/source"
)

// Destination is where a tool writes.
type Destination struct {
	Directory string `json:"output_directory" jsonschema:"the Prefect project's folder; created if need be"`
	Overwrite bool   `json:"overwrite,omitempty" jsonschema:"also replace what the user wrote or edited; ask them first"`

	warnings []string // about the input
}

func (d *Destination) warn(warnings []string) { d.warnings = append(d.warnings, warnings...) }

func (d Destination) locate(ctx context.Context) (string, error) {
	if strings.TrimSpace(d.Directory) == "" {
		return "", Errorf(InvalidInput, "output_directory is empty; give a folder, or . for the current one").With("field", "output_directory")
	}
	at, err := locate(ctx, d.Directory)
	return at.Path, err
}

// Written is what every tool that writes files reports.
type Written struct {
	LeftAlone []source.LeftAlone `json:"left_alone"`
	Warnings  []string           `json:"warnings,omitempty"`
}

// write runs fn in dir.
func (w *Written) write(ctx context.Context, dir string, overwrite bool, fn func(*source.Output) error) error {
	return blameFolder(source.WriteOutput(ctx, dir, overwrite, func(out *source.Output) error {
		err := fn(out)
		w.LeftAlone = out.LeftAlone
		return err
	}))
}

// blameFolder takes what goes wrong in an output folder for the folder's fault, or a file's.
func blameFolder(err error) error {
	if err != nil && classify(err).Code == InternalError {
		return Errorf(InvalidInput, "%v", err)
	}
	return err
}

// ScheduleText is a string that also decodes from a number of seconds.
type ScheduleText string

// UnmarshalJSON implements json.Unmarshaler.
func (t *ScheduleText) UnmarshalJSON(data []byte) error {
	var seconds json.Number
	if json.Unmarshal(data, &seconds) == nil {
		*t = ScheduleText(seconds)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// ScaffoldInput describes a new project.
type ScaffoldInput struct {
	Destination
	ProjectName   string       `json:"project_name,omitempty" jsonschema:"default: the folder's name"`
	Workspace     string       `json:"workspace,omitempty" default:"default" jsonschema:"flows go in deployments/WORKSPACE/"`
	FlowNames     []string     `json:"flow_names,omitempty" jsonschema:"each gets a placeholder flow and a deployment"`
	Docker        *bool        `json:"include_docker,omitempty" default:"true"`
	GitHubActions *bool        `json:"include_github_actions,omitempty" default:"true"`
	Schedule      ScheduleText `json:"schedule_interval,omitempty" jsonschema:"cron, a preset such as @daily, or seconds; written turned off"`
	Timezone      string       `json:"timezone,omitempty" jsonschema:"IANA time zone of the schedule; default UTC"`
}

// Scaffolded is a project as it was laid out. Paths are relative to Directory.
type Scaffolded struct {
	Directory   string   `json:"output_directory"`
	ProjectName string   `json:"project_name"`
	Directories []string `json:"created_directories"`
	Files       []string `json:"created_files"`
	PrefectYAML string   `json:"prefect_yaml_template"`
	NextSteps   []string `json:"next_steps"`
	Written
}

// Scaffold is scaffold.
func Scaffold() Op[ScaffoldInput, Scaffolded] {
	return Op[ScaffoldInput, Scaffolded]{About{
		Name: "scaffold", Toolset: Migrate, Effect: WritesFiles,
		Description: "Create a Prefect project that installs with uv, passes its test and deploys, with a placeholder for each flow. The user's files stay, and are listed under left_alone.",
	}, (*Service).scaffold}
}

func (*Service) scaffold(ctx context.Context, in ScaffoldInput) (Scaffolded, error) {
	dir, err := in.locate(ctx)
	if err != nil {
		return Scaffolded{}, err
	}
	name := cmp.Or(in.ProjectName, filepath.Base(dir))
	project, err := scaffold.Plan(scaffold.Options{
		Name: name, Workspace: in.Workspace, Flows: in.FlowNames,
		Schedule: string(in.Schedule), Timezone: in.Timezone, Docker: *in.Docker, GitHubActions: *in.GitHubActions, Remote: git.RemoteOf(ctx, dir),
	})
	if err != nil {
		return Scaffolded{}, Errorf(InvalidInput, "%v", err)
	}
	template, err := deploy.Render(project.Deploy, project.Deployments)
	if err != nil {
		return Scaffolded{}, err
	}
	out := Scaffolded{Directory: dir, ProjectName: name, PrefectYAML: string(template)}
	err = out.write(ctx, dir, in.Overwrite, func(folder *source.Output) (err error) {
		out.Files, out.Directories, err = project.Write(folder)
		return err
	})
	out.NextSteps = []string{
		"Install and test: `uv sync`, then `uv run pytest`. Put `uv run` before the commands below.",
		"Write each flow in deployments/" + project.Workspace + "/NAME/flow.py, and check it with validate.",
	}
	if !slices.Contains(out.Files, deploy.FileName) {
		out.NextSteps = append(out.NextSteps, "Your prefect.yaml was left alone. Add the flows to it with generate_deployment.")
	}
	out.NextSteps = append(out.NextSteps, deploy.NextSteps(project.Deploy, project.Deployments)...)
	out.Warnings = deploy.Warnings(project.Deployments)
	return out, err
}

// DeploymentInput lists the flows to deploy.
type DeploymentInput struct {
	Destination
	Flows     []deploy.Flow `json:"flows"`
	Workspace string        `json:"workspace,omitempty" default:"default" jsonschema:"the Prefect Cloud workspace that next_steps names; prefect.yaml has no place for it"`
}

// Deployed says what prefect.yaml now holds.
type Deployed struct {
	File      string   `json:"created_file"`
	Names     []string `json:"deployment_names"`
	NextSteps []string `json:"next_steps"`
	Written
}

// GenerateDeployment is generate_deployment.
func GenerateDeployment() Op[DeploymentInput, Deployed] {
	return Op[DeploymentInput, Deployed]{About{
		Name: "generate_deployment", Toolset: Migrate, Effect: WritesFiles,
		Description: "Add deployments to prefect.yaml, keeping its other entries and comments. Schedules and dataset triggers are written turned off. An entry that the user edited stays, and is listed under left_alone.",
	}, (*Service).generateDeployment}
}

func (*Service) generateDeployment(ctx context.Context, in DeploymentInput) (Deployed, error) {
	dir, err := in.locate(ctx)
	if err != nil {
		return Deployed{}, err
	}
	if len(in.Flows) == 0 {
		return Deployed{}, Errorf(InvalidInput, "flows is empty; give at least one, with flow_name and entrypoint").With("field", "flows")
	}
	deployments, err := deploy.Build(in.Flows)
	if err != nil {
		return Deployed{}, Errorf(InvalidInput, "%v", err)
	}
	project := deploy.Project{Name: filepath.Base(dir), Remote: git.RemoteOf(ctx, dir)}
	out := Deployed{File: filepath.Join(dir, deploy.FileName), Names: []string{}, NextSteps: []string{}}
	err = out.write(ctx, dir, in.Overwrite, func(folder *source.Output) (err error) {
		deployments, err = deploy.Write(folder, project, deployments)
		deploy.WarnOfMissingFlows(folder, deployments)
		return err
	})
	for _, d := range deployments {
		out.Names = append(out.Names, d.Name)
	}
	for _, left := range out.LeftAlone {
		out.NextSteps = append(out.NextSteps, "The entry "+left.Part+" was not changed. Edit it by hand, or call again with overwrite.")
	}
	if in.Workspace != "default" {
		out.NextSteps = append(out.NextSteps, "On Prefect Cloud, choose the workspace "+in.Workspace+" with `prefect cloud workspace set`.")
	}
	if len(deployments) > 0 {
		out.NextSteps = append(out.NextSteps, deploy.NextSteps(project, deployments)...)
	}
	out.Warnings = slices.Concat(in.warnings, deploy.Warnings(deployments))
	return out, err
}

// ReportInput is the record of one DAG's migration.
type ReportInput struct {
	Destination
	DAGPath       string            `json:"dag_path" jsonschema:"the DAG file; each has its own section"`
	FlowPath      string            `json:"flow_path" jsonschema:"the flow file"`
	Decisions     []report.Decision `json:"decisions"`
	ManualActions []string          `json:"manual_actions,omitempty" jsonschema:"work left for a person that belongs to no one component"`
}

// Reported says what MIGRATION.md now holds for the DAG.
type Reported struct {
	File  string `json:"created_file"`
	Items int    `json:"checklist_items_count"`
	Written
}

// GenerateMigrationReport is generate_migration_report.
func GenerateMigrationReport() Op[ReportInput, Reported] {
	return Op[ReportInput, Reported]{About{
		Name: "generate_migration_report", Toolset: Migrate, Effect: WritesFiles,
		Description: "Record a DAG's migration in MIGRATION.md: the decisions and a checklist. Other DAGs' sections, the user's text and ticked boxes stay.",
	}, (*Service).generateMigrationReport}
}

func (s *Service) generateMigrationReport(ctx context.Context, in ReportInput) (Reported, error) {
	dir, err := in.locate(ctx)
	if err != nil {
		return Reported{}, err
	}
	out := Reported{File: filepath.Join(dir, report.FileName)}
	section := report.Section{Decisions: in.Decisions, ManualActions: in.ManualActions}
	section.DAGPath = out.fileFrom(ctx, dir, in.DAGPath)
	section.FlowPath = out.fileFrom(ctx, dir, in.FlowPath)
	if err := section.Check(); err != nil {
		return Reported{}, Errorf(InvalidInput, "%v", err)
	}
	section.Notes, out.Warnings = out.Warnings, slices.Concat(in.warnings, out.Warnings)
	maskValue(s.masker(), reflect.ValueOf(&section).Elem()) // Reports get committed.
	err = out.write(ctx, dir, in.Overwrite, func(folder *source.Output) (err error) {
		out.Items, err = report.Write(folder, section)
		return err
	})
	return out, err
}

// fileFrom spells a caller's path as seen from dir, so that the report holds
// on other machines and one file has one section however it was named.
func (r *Reported) fileFrom(ctx context.Context, dir, path string) string {
	if strings.TrimSpace(path) == "" {
		return ""
	}
	for _, candidate := range []string{path, filepath.Join(dir, path)} {
		at, err := locate(ctx, candidate)
		if err != nil {
			continue
		}
		if _, err := os.Stat(at.Path); err == nil {
			if relative, err := filepath.Rel(dir, at.Path); err == nil {
				return filepath.ToSlash(relative)
			}
		}
	}
	r.Warnings = append(r.Warnings, path+" was not found, so it is recorded as given.")
	return filepath.ToSlash(filepath.Clean(path))
}
