package convert

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/migrate/prefect/pyproject"
	"dagwright/internal/migrate/prefect/report"
	"dagwright/internal/migrate/prefect/scaffold"
	"dagwright/internal/prose"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/source"
)

const (
	importPathsFile = importPathsModule + ".py"
	importPathsText = `"""Puts on sys.path the folders that Airflow had there. Flows import this before their own modules."""

import sys
from pathlib import Path

FOLDERS = [
%s]

sys.path += [str(Path(__file__).resolve().parent / folder) for folder in FOLDERS]
`

	readmeFile = "README.md"
	readmeText = `# Prefect flows

These flows were converted from Airflow DAGs. Each has an entry in ` + "`prefect.yaml`" + `.
[MIGRATION.md](MIGRATION.md) lists what each needs before its first run, and how to cut over.

## Install

~~~sh
uv sync
~~~

## Deploy

With a server running (` + "`uv run prefect server start`) and `PREFECT_API_URL`" + ` pointing at it:

~~~sh
uv run prefect work-pool create default --type process
uv run prefect --no-prompt deploy --all
uv run prefect worker start --pool default
~~~

Schedules and triggers start turned off, so that a DAG and its flow never both run.

The ` + "`pull` step in `prefect.yaml`" + ` says where workers get the code. Without one, they load it from the folder that you deploy from.

## Operate

~~~sh
uv run prefect flow-run retry FLOW_RUN_ID                # Finished tasks do not run again.
uv run python flowruns.py clear FLOW_RUN_ID TASK_ID      # One step of a Pipeline again, with what follows it.
uv run python flowruns.py backfill FLOW/DEPLOYMENT 2024-01-01 2024-01-31
~~~
`
)

// An Outcome is what Write has to say, apart from what the Output left alone.
type Outcome struct {
	// Removed names the deployments that were taken out of prefect.yaml, as their flows are gone.
	Removed  []string
	Warnings []string
	// Outdated is set if code or a deployment was left alone although its conversion has changed.
	Outdated bool
}

// Paths returns every file that Write would write into an empty folder, in order.
func (p *Project) Paths() []string {
	paths := append(slices.Collect(maps.Keys(p.Files)), pyproject.FileName, deploy.FileName, report.FileName)
	paths = slices.AppendSeq(paths, maps.Keys(p.starter()))
	if p.bridge.Release != "" {
		paths = append(paths, bridgeProject)
	}
	if len(p.importRoots) > 0 {
		paths = append(paths, importPathsFile)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Overlaps reports whether writing to this absolute folder would replace one of the sources.
func (p *Project) Overlaps(folder string) bool {
	return slices.ContainsFunc(p.Sources(), func(source string) bool {
		inside, err := filepath.Rel(folder, source)
		_, written := p.Files[filepath.ToSlash(inside)]
		return err == nil && written
	})
}

// Sources returns the absolute paths of the files that the project has a copy or a conversion of.
func (p *Project) Sources() (paths []string) {
	for _, file := range p.Files {
		if file.source != "" {
			paths = append(paths, file.source)
		}
	}
	return paths
}

// Write puts the project into a folder, beside the flows of earlier conversions. It fails if it would change what those run.
func (p *Project) Write(out *source.Output) (outcome Outcome, err error) {
	m := p.meet(out)
	if err := m.check(); err != nil {
		return outcome, err
	}
	// Packages have names such as prefect and docker too, and a project cannot share a name with one.
	name := pyproject.Name(strings.TrimSuffix(pyproject.Name(filepath.Base(out.Dir())), "flows") + "-flows")
	if _, missing := pyproject.Write(out, pyproject.Project{Name: name, Packages: p.Packages}); len(missing) > 0 {
		outcome.Warnings = []string{"Your pyproject.toml lacks packages that the flows need. Run `uv add '" + strings.Join(missing, "' '") + "'`."}
	}
	if p.bridge.Release != "" {
		if missing := pyproject.WriteBridge(out, bridgeProject, p.bridge); len(missing) > 0 {
			outcome.Warnings = append(outcome.Warnings, "Your "+bridgeProject+" lacks packages that bridged tasks need: "+strings.Join(missing, ", ")+".")
		}
	}
	if err := m.writeFiles(); err != nil {
		return outcome, err
	}
	deployments, err := deploy.Write(out, deploy.Project{Name: name, Remote: p.Remote, ImageFolder: scaffold.ImageFolder}, m.deployable())
	if err != nil {
		return outcome, err
	}
	if _, err := report.Write(out, p.reportParts(m.overviewName())...); err != nil {
		return outcome, err
	}
	removed, err := deploy.Remove(out, m.deadEntries())
	if err != nil {
		return outcome, err
	}
	for _, e := range removed {
		outcome.Removed = append(outcome.Removed, e.Name)
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("%s no longer has the flow %s, so prefect.yaml loses %s. If it is deployed, remove it with `prefect deployment delete`.", e.File, e.Function, e.Name))
		if err := report.Remove(out, e.File+":"+e.Function); err != nil {
			return outcome, err
		}
	}
	if orphans := m.orphans(); len(orphans) > 0 {
		outcome.Warnings = append(outcome.Warnings, "These flows stay, though their DAG files are gone: "+prose.Some(orphans, 10)+". Delete any that another has replaced.")
	}
	m.record(removed)
	outcome.Warnings = append(outcome.Warnings, deploy.Warnings(deployments)...)
	slices.SortStableFunc(out.LeftAlone, func(a, b source.LeftAlone) int { return strings.Compare(a.Path, b.Path) })
	outcome.Outdated = slices.ContainsFunc(out.LeftAlone, func(left source.LeftAlone) bool {
		return left.Outdated && path.Base(left.Path) != pyproject.FileName && left.Path != report.FileName && left.Path != "Dockerfile"
	})
	return outcome, nil
}

func (m *meeting) writeFiles() error {
	var ignored []string
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		if file := m.Files[name]; m.out.PutCopy(name, file.Data, file.Mode) && file.ignored {
			ignored = append(ignored, name)
		}
	}
	m.refreshSupport()
	if len(m.importRoots) > 0 {
		var lines strings.Builder
		for _, root := range m.allImportRoots() {
			lines.WriteString("    " + quote(root) + ",\n")
		}
		m.out.Put(importPathsFile, fmt.Appendf(nil, importPathsText, lines.String()))
	}
	// These are only a start, and a scaffold's say more.
	for name, text := range m.starter() {
		// A later conversion may bring the first bridged task, whose environment the image needs.
		if !m.out.Exists(name) || (name == "Dockerfile" && m.bridge.Release != "") {
			m.out.Put(name, text)
		}
	}
	return addIgnoreRules(m.out, ignored)
}

func (p *Project) starter() map[string][]byte {
	bridge := ""
	if p.bridge.Release != "" {
		bridge = support.BridgeFolder
	}
	files := scaffold.Starter(bridge)
	files[readmeFile] = []byte(strings.ReplaceAll(readmeText, "~~~", "```"))
	return files
}

// refreshSupport rewrites the support modules that only other flows use, as they must be of the same release as the rest.
func (m *meeting) refreshSupport() {
	if _, usesSupport := m.Files[support.Package+"/__init__.py"]; !usesSupport {
		return
	}
	var earlier []string
	for key := range m.out.Keys() {
		if folder, file := path.Split(key); folder == support.Package+"/" && m.out.Exists(key) && support.Has(strings.TrimSuffix(file, ".py")) {
			earlier = append(earlier, strings.TrimSuffix(file, ".py"))
		}
	}
	files, _ := support.Files(earlier)
	for name, data := range files {
		if _, written := m.Files[name]; !written {
			m.out.Put(name, data)
		}
	}
}

// allImportRoots returns those of earlier conversions, and then the project's.
func (m *meeting) allImportRoots() (roots []string) {
	current, _ := m.out.Read(importPathsFile)
	if tree, err := syntax.ParseBytes(importPathsFile, current); err == nil {
		syntax.Inspect(tree, func(n syntax.Node) bool {
			if list, ok := n.(*syntax.List); ok {
				for _, item := range list.Elts {
					if root, ok := item.(*syntax.Constant); ok && root.Kind == syntax.Str {
						roots = append(roots, root.Str)
					}
				}
			}
			return true
		})
	}
	for _, root := range m.importRoots {
		if !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// deployable returns the deployments, less those that a file of the user's would make wrong.
func (m *meeting) deployable() (deployments []deploy.Deployment) {
	for _, d := range m.deployments {
		next, now, reason := d.Entry(), m.entryNamed[d.Name], ""
		if !m.holdsConversion(next.File) && !m.defines(next) {
			reason = fmt.Sprintf("%s was left alone, and has no flow %s", next.File, next.Function)
		} else if now.File != next.File && !m.out.Overwrites() && m.isEdited(now.File) {
			reason = fmt.Sprintf("it runs %s, which you edited, and the flow is now in %s; set overwrite to run that", now.File, next.File)
		}
		if reason == "" {
			deployments = append(deployments, d)
		} else {
			m.out.LeftAlone = append(m.out.LeftAlone, source.LeftAlone{Path: deploy.FileName, Part: d.Name, Reason: reason, Outdated: true})
		}
	}
	return deployments
}

// deadEntries returns the deployments that name a function which one of the project's files no longer has.
func (m *meeting) deadEntries() (dead []deploy.Entry) {
	for _, e := range m.entries {
		if _, isOurs := m.Files[e.File]; isOurs && m.holdsConversion(e.File) && !m.deploys[e] && !m.defines(e) {
			dead = append(dead, e)
		}
	}
	return dead
}

func (m *meeting) holdsConversion(name string) bool {
	current, err := m.out.Read(name)
	return err == nil && m.out.Unedited(name, current) && m.out.Unedited(name, m.Files[name].Data)
}

func (m *meeting) isEdited(name string) bool {
	current, _ := m.out.Read(name)
	return current != nil && m.out.Wrote(name) && !m.out.Unedited(name, current)
}

// defines reports whether an entry's file, as it now stands, may have the entry's function.
func (m *meeting) defines(e deploy.Entry) bool {
	current, unread := m.out.Read(e.File)
	tree, err := syntax.ParseBytes(e.File, current)
	if unread != nil || err != nil {
		return true
	}
	first, _, _ := strings.Cut(e.Function, ".")
	return resolve.Of(tree).Top.Lookup(first) != nil
}
