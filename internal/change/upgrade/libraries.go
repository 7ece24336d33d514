package upgrade

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/reader"
)

// requirement matches a name and the bounds on its release, as pip, Poetry and Pipenv write them.
var requirement = regexp.MustCompile(`([A-Za-z][\w.-]*)(?:\[[^\]]*\])?\s*(?:=\s*(?:\{.*version\s*=\s*)?"|([<>=~!]))([\d\s.,*<>=~!^]+)`)

// addPins gives a step to each file that holds a library below what the newest Airflow needs.
func (p *Plan) addPins(after *reader.Result) {
	for _, name := range after.Repo.RequirementFiles() {
		text, _ := after.Repo.Read(name) // one that cannot be read says nothing
		step := Step{File: after.Repo.Display(name), Cause: Libraries}
		var needs []string
		for i, line := range strings.Split(string(text), "\n") {
			code, _, _ := strings.Cut(line, "#")
			for _, found := range requirement.FindAllStringSubmatch(code, -1) {
				if floor := catalog.Floor(found[1]); floor != "" && !reaches(found[2]+found[3], floor) {
					if needs = append(needs, found[1]+" "+floor); step.Line == 0 {
						step.Line = i + 1
					}
				}
			}
		}
		if needs != nil {
			step.Reason = "the latest Airflow 3 cannot be installed with these pins, as it needs at least " + strings.Join(needs, ", ")
			p.add(step)
		}
	}
}

// reaches reports whether some bounds, such as ">=1.4,<2", allow a release or a later one.
func reaches(bounds, release string) bool {
	least := numbers(release)
	for clause := range strings.SplitSeq(strings.ReplaceAll(bounds, " ", ""), ",") {
		version := strings.TrimLeft(clause, "<>=~!^")
		operator, bound := strings.TrimSuffix(clause, version), numbers(version)
		fixed := len(bound) // how many of its numbers cannot grow
		switch {
		case bound == nil || operator == "!=" || strings.HasPrefix(operator, ">"):
			continue
		case operator == "~=":
			fixed--
		case operator == "~":
			fixed = min(fixed, 2)
		case operator == "^":
			fixed = min(fixed, 1+max(0, slices.IndexFunc(bound, func(n int) bool { return n > 0 })))
		case !strings.HasSuffix(version, "*"):
			fixed = max(fixed, len(least))
		}
		if order := slices.Compare(padded(bound, fixed), padded(least, fixed)); order < 0 || order == 0 && operator == "<" {
			return false
		}
	}
	return true
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(strings.TrimSpace(version), ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		parts = append(parts, n)
	}
	return parts
}

func padded(parts []int, length int) []int { return slices.Concat(parts, make([]int, length))[:length] }

// addForcedLibraries gives a step to each library that the code imports and of which no release suits both versions of
// Airflow. Whatever the team pins, its code has only ever run on the old one.
func (p *Plan) addForcedLibraries(after *reader.Result) {
	for library, ceiling := range catalog.Ceilings() {
		floor := catalog.Floor(library)
		if floor == "" || reaches("<"+ceiling, floor) {
			continue
		}
		imports := regexp.MustCompile(`(?m)^[ \t]*(?:from|import) ` + library + `\b`)
		step := Step{Cause: Libraries}
		step.Reason = fmt.Sprintf("this code has run with %s below %s, and the latest Airflow 3 needs %s; follow its migration guide", library, ceiling, floor)
		for _, d := range after.DAGs {
			reading := after.Readings[slices.IndexFunc(after.Readings, func(r *reader.Reading) bool { return r.File == d.File })]
			for _, name := range append(after.LocalModules(reading), after.Repo.Name(d.File)) {
				text, _ := after.Repo.Read(name) // it has been parsed
				at := imports.FindIndex(text)
				// Code that has a step for Airflow's database uses the library for that.
				if at == nil || !after.Repo.IsDeployed(d.File) || p.hasStep(after.Repo.Display(name), "database-access") {
					continue
				}
				if step.DAGs = append(step.DAGs, d.ID); step.File == "" {
					step.File, step.Line = after.Repo.Display(name), 1+strings.Count(string(text[:at[0]]), "\n")
				}
				break
			}
		}
		if step.File != "" {
			p.add(step)
		}
	}
}

func (p *Plan) hasStep(file, cause string) bool {
	return slices.ContainsFunc(p.Manual, func(s Step) bool { return s.File == file && s.Cause == cause })
}
