package convert

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/migrate/prefect/pyproject"
	"dagwright/internal/migrate/prefect/report"
	"dagwright/internal/parallel"
	"dagwright/internal/repo"
)

const importPathsModule = "import_paths"

// assemble lays the project out and writes its files, in memory. Files keep their
// places relative to each other, so that paths built from __file__ keep their meaning.
func (c *converter) assemble(project *Project, files []*dagFile) error {
	c.top = c.repo.Base
	for _, folder := range slices.Concat(c.roots, c.anchors) {
		c.top = commonFolder(c.top, folder)
	}
	for _, m := range c.order {
		c.top = commonFolder(c.top, path.Dir(m.name))
	}
	for _, finish := range c.onceLaidOut {
		finish()
	}
	for _, root := range c.roots {
		if c.output(root) != "." {
			project.importRoots = append(project.importRoots, c.output(root))
		}
	}
	for _, file := range files {
		c.renameIfHiding(file)
		if whyNot := c.makePlain(file); whyNot != nil {
			c.addFlows(file, whyNot)
		}
		if len(project.importRoots) > 0 && len(file.imports) > 0 {
			file.BeforeOwnImports("import " + importPathsModule + "  # noqa: F401\n")
		}
	}

	for name, d := range c.data {
		if d.copied {
			project.Files[c.output(name)] = d.File
		}
	}
	var supportModules []string
	texts, conflicts := make([]string, len(c.order)), make([]error, len(c.order))
	renderers := parallel.AtMost(runtime.GOMAXPROCS(0))
	for i, m := range c.order {
		renderers.Go(func() { texts[i], conflicts[i] = m.render() })
	}
	renderers.Wait()
	if err := errors.Join(conflicts...); err != nil {
		return fmt.Errorf("%w; split that line into simpler statements, and convert again", err)
	}
	for i, m := range c.order {
		project.Files[c.output(m.name)] = File{Data: []byte(texts[i]), Mode: c.copyMode(m.name), source: c.repo.OnDisk(m.name)}
		supportModules = append(supportModules, m.supportModules...)
	}
	if len(supportModules) > 0 {
		copied, _ := support.Files(supportModules)
		for name, data := range copied {
			if _, taken := project.Files[name]; taken {
				return fmt.Errorf("the sources have a file named %s, which the support package needs for itself; rename it", name)
			}
			project.Files[name] = File{Data: data, Mode: 0o666}
		}
	}
	// A copy of one of these would be written at the same time as ours.
	for _, name := range []string{pyproject.FileName, deploy.FileName, report.FileName} {
		delete(project.Files, name)
	}
	if err := c.describeFlows(project, files); err != nil {
		return err
	}
	return c.addBridge(project, files)
}

// renameIfHiding renames a DAG file that has the name of a module which it needs. Airflow loaded it under a
// name of its own, but Prefect takes the file's, and puts its folder first on the path.
func (c *converter) renameIfHiding(file *dagFile) {
	stem := strings.TrimSuffix(path.Base(file.name), ".py")
	isStem := func(dotted string) bool { return strings.HasPrefix(dotted+".", stem+".") }
	hides := slices.ContainsFunc(file.closure(), func(m *module) bool {
		return slices.ContainsFunc(m.ownImports, isStem) || slices.ContainsFunc(m.foreign, isStem)
	})
	hides = hides || repo.IsStandard(stem) || slices.Contains([]string{"prefect", support.Package, support.RunsModule}, stem)
	if renamed := strings.TrimSuffix(file.name, ".py") + "_flow.py"; hides && !file.isImported && !c.repo.IsFile(renamed) {
		c.renamed[file.name] = renamed
	}
}

// commonFolder returns the deepest folder that holds both.
func commonFolder(a, b string) string {
	for a != "." && a != b && !strings.HasPrefix(b, a+"/") {
		a = path.Dir(a)
	}
	return a
}

// output returns where something of the repository goes in the project.
func (c *converter) output(name string) string {
	return path.Join(c.ownName, repo.Relative(c.top, cmp.Or(c.renamed[name], name)))
}

func (c *converter) describeFlows(project *Project, files []*dagFile) error {
	all, deployed := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		closure := file.closure()
		packages, unknown := c.requirements(closure)
		for _, name := range packages {
			all[name] = true
		}
		for _, flow := range file.flows {
			flow.Entrypoint, flow.Packages = c.output(file.name)+":"+flow.function, packages
			flow.deployment.Entrypoint = flow.Entrypoint
			built, err := deploy.Build([]deploy.Flow{flow.deployment})
			if err != nil {
				return fmt.Errorf("%s: %w", flow.File, err)
			}
			flow.Setup = c.setupSteps(flow, built[0].Name)
			for _, name := range unknown {
				flow.Setup = append(flow.Setup, SetupStep{"package", name, "Add the package that provides the module " + name + " to pyproject.toml.", "uv add PACKAGE"})
			}
			flow.Setup = append(flow.Setup, c.pinSteps(closure)...)
			if !deployed[built[0].Name] {
				deployed[built[0].Name], project.deployments = true, append(project.deployments, built[0])
			} else {
				flow.Setup = append(flow.Setup, SetupStep{Kind: "deployment", Name: built[0].Name, Description: "Another flow's deployment has this name. Add one for this flow to prefect.yaml."})
			}
		}
	}
	project.Packages = slices.Sorted(maps.Keys(all))
	return nil
}

// render returns the converted text, in UTF-8.
func (m *module) render() (string, error) {
	if coding := m.Tree.File.Coding; coding.End > 0 {
		m.Replace(coding, "utf-8")
	}
	if len(m.standIns) > 0 {
		m.AfterImports("\n# These have no translation. They keep their places in the graph, for bridged or manual steps.\n" + strings.Join(m.standIns, "\n") + "\n")
	}
	return m.Text()
}
