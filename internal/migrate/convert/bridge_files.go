package convert

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/migrate/prefect/pyproject"
	"dagwright/internal/python/rewrite"
)

const (
	bridgeOriginals = support.BridgeFolder + "/original"
	bridgeProject   = support.BridgeFolder + "/pyproject.toml"
)

// addBridge gives the project the original files of its bridged tasks, and the code that runs them.
func (c *converter) addBridge(project *Project, files []*dagFile) error {
	packages, added := map[string]bool{}, map[string]File{}
	for _, file := range files {
		bridged := slices.DeleteFunc(slices.Clone(file.flows), func(f *Flow) bool { return len(f.Bridged) == 0 })
		if len(bridged) == 0 {
			continue
		}
		var unknown []string
		for _, m := range file.closure() {
			text, err := c.original(m)
			if err != nil {
				return err
			}
			added[path.Join(bridgeOriginals, c.output(m.name))] = File{Data: []byte(text), Mode: c.copyMode(m.name), source: c.repo.OnDisk(m.name)}
			c.holdBackProviders(&project.bridge, m, bridged[0].airflow)
			for _, name := range m.originalRequirements() {
				if module, isUnlisted := strings.CutPrefix(name, unlisted); isUnlisted {
					unknown = append(unknown, module)
				} else if name != "" {
					packages[name] = true
				}
			}
		}
		slices.Sort(unknown)
		for _, flow := range bridged {
			for _, provider := range flow.providers {
				packages[provider] = true
			}
			project.bridge.Release = flow.airflow.Latest()
			flow.Setup = append(flow.Setup, bridgeSetup(slices.Compact(unknown))...)
		}
	}
	if len(added) == 0 {
		return nil
	}
	for name, d := range c.data {
		if copied := path.Join(bridgeOriginals, c.output(name)); d.copied && added[copied].Data == nil {
			added[copied] = d.File
		}
	}
	for name, data := range support.BridgeFiles() {
		added[name] = File{Data: data, Mode: 0o666}
	}
	for name := range project.Files {
		if strings.HasPrefix(name, support.BridgeFolder+"/") {
			return fmt.Errorf("the sources have a folder named %s, which bridged tasks need for themselves; rename it", support.BridgeFolder)
		}
	}
	maps.Copy(project.Files, added)
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		if release := c.repo.Release(name); release != "" && strings.HasPrefix(name, "apache-airflow-providers-") {
			name += "==" + release
		}
		project.bridge.Packages = append(project.bridge.Packages, name)
	}
	return nil
}

// holdBackProviders keeps a module importable as a whole, although the tasks that use its removed classes may not be bridged.
func (c *converter) holdBackProviders(bridge *pyproject.Bridge, m *module, airflow catalog.Version) {
	for _, alias := range m.airflowImports {
		dotted := m.binding(alias).Import
		class := catalog.Lookup(dotted)
		if class == nil {
			continue
		}
		provider := providerOf(class.Path())
		day := cmp.Or(class.From(strings.TrimSuffix(dotted, "."+bare(dotted))), class.Lifetime).GoneBy(airflow)
		if day != "" && provider != "" && !strings.HasSuffix(provider, "-standard") && c.repo.Release(provider) == "" {
			bridge.HoldBack(provider, day)
		}
	}
}

func bridgeSetup(unknown []string) []SetupStep {
	steps := []SetupStep{{"bridge", "environment", "Bridged tasks run in an environment of their own. In " + bridgeProject + ", pin the versions that you run today, " +
		"and add the providers of your connections' types; then install it on the worker. A worker that clones the code needs FLOWSTEPS_AIRFLOW_PYTHON to name that Python, or another that has them.",
		"uv sync --project " + support.BridgeFolder}}
	for _, module := range unknown {
		steps = append(steps, SetupStep{"bridge", module, "Add the package that provides the module " + module + " to " + bridgeProject + ".", "uv add --project " + support.BridgeFolder + " PACKAGE"})
	}
	return steps
}

// original returns a module as Airflow had it, but for its secrets and its paths on Airflow's machines.
func (c *converter) original(m *module) (string, error) {
	copied := &module{name: m.name, File: rewrite.New(m.Tree, m.Sections), secrets: m.secrets}
	copied.hideSecrets(func() string { return copied.Spell(support.BridgePackage, "secret") })
	for _, moved := range m.installedPaths {
		copied.Replace(moved.Span, copied.Spell(support.BridgePackage, "project_path")+"("+quote(c.pathInProject(moved))+")")
	}
	return copied.render()
}

// originalRequirements returns the packages that a module needs beside Airflow, as distribution spells them.
func (m *module) originalRequirements() (names []string) {
	for _, dotted := range m.foreign {
		names = append(names, distribution(dotted))
	}
	for _, alias := range m.airflowImports {
		dotted := m.binding(alias).Import
		if class := catalog.Lookup(dotted); class != nil && !strings.HasPrefix(dotted, "airflow.providers.") {
			dotted = strings.Replace(class.Module, "airflow.providers.standard", "airflow", 1) + "." // an old name, which leads to a provider
		}
		if !strings.HasPrefix(dotted+".", "airflow.") {
			names = append(names, cmp.Or(distribution(dotted), unlisted+dotted))
		}
		names = append(names, providerOf(dotted))
	}
	return names
}

// providerOf returns the package of a name under airflow.providers, or "".
func providerOf(dotted string) string {
	rest, isProvider := strings.CutPrefix(dotted, "airflow.providers.")
	parts := strings.Split(rest, ".")
	if !isProvider {
		return ""
	}
	depth := 1
	if slices.Contains([]string{"apache", "atlassian", "cncf", "common", "dbt", "microsoft"}, parts[0]) && len(parts) > 1 {
		depth = 2
	}
	return "apache-airflow-providers-" + strings.ReplaceAll(strings.Join(parts[:depth], "-"), "_", "-")
}
