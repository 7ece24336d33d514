// Package pyproject writes the pyproject.toml of a Prefect project. What earlier
// conversions and scaffolds put there stays, for as long as nobody edits the file.
package pyproject

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/source"
)

// FileName is the file's name in the output folder.
const FileName = "pyproject.toml"

const (
	// Prefect 3.9 needs Python 3.11, and uv refuses a project that allows an older one.
	text = `[project]
name = %q
version = "0.1.0"
description = "Prefect flows"
requires-python = ">=3.11"
dependencies = [
%s]

[tool.uv]
package = false

[dependency-groups]
dev = ["pytest>=8", "pyyaml>=6"]

[tool.pytest.ini_options]
pythonpath = ["."]
testpaths = ["tests"]
`
	// Airflow 2 runs on no later Python.
	bridgeText = `[project]
name = "bridge"
version = "0.1.0"
description = "Airflow and its providers, for the tasks that run their original code"
requires-python = ">=3.10,<3.13"
dependencies = [
%s]

[tool.uv]
package = false
`
	prefect = "prefect>=3.9,<4"
)

// Project is what one writer needs of the file.
type Project struct {
	Name     string
	Packages []string // apart from Prefect
	IsNamed  bool     // by the user, as a scaffold is; a conversion's name is only its folder's
}

// Name turns any text into a project's name. It is empty if the text has no ASCII letter or digit.
func Name(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
}

// Write reports whether the file now has what the project needs. If it is the user's, missing lists the packages that it does not name.
func Write(out *source.Output, p Project) (written bool, missing []string) {
	current, _ := out.Read(FileName) // Put says why not
	var packages []string
	if earlier := string(current); out.Unedited(FileName, current) {
		packages = stringsIn(earlier, "\ndependencies = [", "]\n")
		if !p.IsNamed {
			p.Name = append(stringsIn(earlier, "\nname = ", "\n"), p.Name)[0]
		}
	}
	next := fmt.Appendf(nil, text, p.Name, requirementLines(slices.Concat([]string{prefect}, packages, p.Packages)))
	if out.Put(FileName, next) {
		return true, nil
	}
	return false, lacking(current, append([]string{prefect}, p.Packages...))
}

// A Bridge is the environment of bridged tasks, which has a release of Airflow and no Prefect.
type Bridge struct {
	Release  string
	Packages []string
	// NoLaterThan has the last day to install from, for each provider that has since removed something that the DAGs import.
	NoLaterThan map[string]string
}

const datesHeading = "\n# Later releases lack classes that the DAGs import.\n[tool.uv.exclude-newer-package]\n"

// HoldBack keeps the earliest day that is asked for a provider.
func (b *Bridge) HoldBack(provider, day string) {
	if b.NoLaterThan == nil {
		b.NoLaterThan = map[string]string{}
	}
	b.NoLaterThan[provider] = min(cmp.Or(b.NoLaterThan[provider], day), day)
}

// WriteBridge is Write for a Bridge.
func WriteBridge(out *source.Output, name string, b Bridge) (missing []string) {
	current, _ := out.Read(name) // Put says why not
	all := append([]string{"apache-airflow==" + b.Release}, b.Packages...)
	if out.Unedited(name, current) {
		all = append(all, stringsIn(string(current), "\ndependencies = [", "]\n")...)
		for pair := range slices.Chunk(stringsIn(string(current), datesHeading, "\x00"), 2) {
			b.HoldBack(pair[0], pair[len(pair)-1])
		}
	}
	slices.SortStableFunc(all[1:], func(x, y string) int { return strings.Compare(packageOf(x), packageOf(y)) })
	next := fmt.Appendf(nil, bridgeText, requirementLines(all))
	if len(b.NoLaterThan) > 0 {
		next = append(next, datesHeading...)
	}
	for _, provider := range slices.Sorted(maps.Keys(b.NoLaterThan)) {
		next = fmt.Appendf(next, "%q = %q\n", provider, b.NoLaterThan[provider])
	}
	if out.Put(name, next) {
		return nil
	}
	return lacking(current, b.Packages)
}

// requirementLines has one requirement of each package: the first that limits its version, or else its name.
func requirementLines(requirements []string) string {
	var packages []string
	chosen := map[string]string{}
	for _, requirement := range requirements {
		name := packageOf(requirement)
		if chosen[name] == "" {
			packages = append(packages, name)
		}
		if !strings.ContainsAny(chosen[name], "<>=") {
			chosen[name] = requirement
		}
	}
	var lines strings.Builder
	for _, name := range packages {
		fmt.Fprintf(&lines, "    %q,\n", chosen[name])
	}
	return lines.String()
}

func lacking(file []byte, wanted []string) (missing []string) {
	var named []string
	for _, requirement := range stringsIn(strings.ReplaceAll(string(file), "'", `"`), "", "\x00") {
		named = append(named, packageOf(requirement))
	}
	for _, requirement := range wanted {
		if !slices.Contains(named, packageOf(requirement)) {
			missing = append(missing, requirement)
		}
	}
	return missing
}

func packageOf(requirement string) string {
	return Name(requirement[:strings.IndexAny(requirement+" ", "<>=!~[;@ ")])
}

// stringsIn returns the strings that stand between two marks, or from the first to the end.
func stringsIn(text, opening, closing string) (found []string) {
	_, text, _ = strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), opening)
	text, _, _ = strings.Cut(text, closing)
	for at := strings.IndexByte(text, '"'); at >= 0; at = strings.IndexByte(text, '"') {
		quoted, err := strconv.QuotedPrefix(text[at:])
		if err == nil {
			found = append(found, quoted[1:len(quoted)-1])
		}
		text = text[at+max(1, len(quoted)):]
	}
	return found
}
