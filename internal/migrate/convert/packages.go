package convert

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/repo"
)

//go:embed packages.tsv
var packageTable string

var distributions = sync.OnceValue(func() map[string]string {
	byModule := map[string]string{}
	for line := range strings.Lines(packageTable) {
		if module, name, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			byModule[module] = name
		}
	}
	return byModule
})

// unlisted marks an import whose package is not known. Guessing its name could install a stranger's code.
const unlisted = "?"

// distribution returns the package to install for an import, or "" if none is needed.
func distribution(dotted string) string {
	parts := strings.Split(dotted, ".")
	for n := len(parts); n > 0; n-- {
		if name, ok := distributions()[strings.Join(parts[:n], ".")]; ok {
			return strings.TrimPrefix(name, "-")
		}
	}
	switch {
	case repo.IsStandard(parts[0]):
		return ""
	case repo.IsWellKnown(parts[0]):
		return strings.ReplaceAll(strings.ToLower(parts[0]), "_", "-")
	}
	return unlisted + parts[0]
}

// requirements returns the packages that some modules need, apart from Prefect, and the imports whose packages are not known.
func (c *converter) requirements(modules []*module) (packages, unknown []string) {
	var imports, supportModules []string
	found := map[string]bool{}
	for _, m := range modules {
		imports, supportModules = append(imports, m.foreign...), append(supportModules, m.supportModules...)
		for _, name := range m.packages {
			found[name] = true
		}
	}
	slices.Sort(supportModules)
	for _, name := range slices.Compact(supportModules) {
		if c.supportNeeds[name] == nil {
			c.supportNeeds[name] = map[string]bool{}
			_, foreign := support.Files([]string{name})
			for _, dotted := range foreign {
				c.supportNeeds[name][distribution(dotted)] = true
			}
		}
		maps.Copy(found, c.supportNeeds[name])
	}
	for _, dotted := range imports {
		found[distribution(dotted)] = true
	}
	// For postgresql://, SQLAlchemy took psycopg2 until 2.1, which is what Prefect would install.
	namesPostgres := func(m *module) bool { return strings.Contains(m.Tree.File.Text, "postgresql") }
	if found["psycopg2-binary"] || (found["sqlalchemy"] && slices.ContainsFunc(modules, namesPostgres)) {
		delete(found, "sqlalchemy")
		found["psycopg2-binary"], found["sqlalchemy<2.1"] = true, true
	}
	delete(found, "")
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if module, ok := strings.CutPrefix(name, unlisted); ok {
			unknown = append(unknown, module)
		} else {
			packages = append(packages, name)
		}
	}
	return packages, unknown
}
