package upgrade

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/repo"
)

// A foundSetting is an option of Airflow that a file of the repository sets.
type foundSetting struct {
	option, value string // as in "scheduler.catchup_by_default"
	file          string
	line          int
}

// deciding lists the options that decide what the upgrade does.
func deciding() []string {
	return []string{"scheduler.catchup_by_default", "scheduler.create_cron_data_intervals", "core.default_timezone", "core.dag_ignore_file_syntax"}
}

// lenient gives the options that let code do what Airflow 3 never allows, with what becomes of that code.
func lenient() map[string]string {
	return map[string]string{
		"core.enable_xcom_pickling":         "a task whose result is not JSON fails; return plain data, or write an XCom backend",
		"operators.allow_illegal_arguments": "a file that gives an operator an unknown argument does not load; check lists those",
	}
}

// withFoundSettings adds to an environment the options that the repository's own files set and the user has not.
func (p *Plan) withFoundSettings(files *repo.Snapshot, given map[string]string) map[string]string {
	env, first := map[string]string{}, map[string]foundSetting{}
	maps.Copy(env, given)
	for _, s := range findSettings(files) {
		variable := "AIRFLOW__" + strings.ToUpper(strings.Replace(s.option, ".", "__", 1))
		_, key, _ := strings.Cut(s.option, ".")
		isOn, _ := catalog.Settings{key: s.value}.Flag(key)
		switch earlier, isKnown := first[s.option]; {
		case given[variable] != "":
		case lenient()[s.option] != "":
			if isOn && !isKnown {
				first[s.option] = s
				p.add(Step{File: s.file, Line: s.line, Cause: Settings, Reason: "Airflow 3 has no " + key + ", so " + lenient()[s.option]})
			}
		case !isKnown:
			env[variable], first[s.option] = s.value, s
			p.Notes = append(p.Notes, fmt.Sprintf("%s sets %s to %s. The upgrade relies on that, so keep it on Airflow 3.", s.file, key, s.value))
		case !strings.EqualFold(earlier.value, s.value):
			reason := fmt.Sprintf("%s is %s here, but the upgrade took %s from %s; give production's value under airflow_config, and upgrade the old files again",
				key, s.value, earlier.value, earlier.file)
			p.add(Step{File: s.file, Line: s.line, Cause: Settings, Reason: reason})
		}
	}
	return env
}

// findSettings reads an option as airflow.cfg, an environment, Helm's values and the managed services' Terraform spell it.
func findSettings(files *repo.Snapshot) (found []foundSetting) {
	options := slices.Concat(deciding(), slices.Sorted(maps.Keys(lenient())))
	for _, name := range settingFiles(files) {
		data, _ := files.Read(name) // one that cannot be read says nothing
		text := string(data)
		lower := strings.ToLower(text)
		for _, option := range options {
			section, key, _ := strings.Cut(option, ".")
			if !strings.Contains(lower, key) {
				continue
			}
			prefix := `[^#;\n]*` + section + `(?:__|[.-])`
			// A bare key could be any program's, unless the file has Airflow's section for it.
			if regexp.MustCompile(`(?m)^\x{feff}?\s*(?:\[` + section + `\]|` + section + `:)`).MatchString(text) {
				prefix = `(?:` + prefix + `|[ \t]*)`
			}
			pattern := regexp.MustCompile(`(?im)^` + prefix + key + `["']?(?:\s*\n\s*(?:variable_)?value:|[ \t]*[=: ])[ \t]*["']?(?:\$\{\w+:-)?([\w/+-]+)`)
			if at := pattern.FindStringSubmatchIndex(text); at != nil {
				found = append(found, foundSetting{option, text[at[2]:at[3]], files.Display(name), 1 + strings.Count(text[:at[2]], "\n")})
			}
		}
	}
	return found
}

// settingFiles lists the files that may configure Airflow, nearest the repository's top first. Those of tests are left out.
func settingFiles(files *repo.Snapshot) (names []string) {
	const deepest = 4
	for folders, depth := []string{"."}, 0; folders != nil && depth <= deepest; depth++ {
		var below []string
		for _, folder := range folders {
			entries, _ := files.List(folder)
			for _, entry := range entries {
				switch name, base := path.Join(folder, entry.Name()), entry.Name(); {
				case strings.HasPrefix(base, "test") || strings.HasPrefix(base, "unittest") || base == ".dagwright.yaml":
				case entry.IsDir() && !repo.IsToolFolder(base) && !strings.HasPrefix(base, ".") && !files.IsFile(path.Join(name, "pyvenv.cfg")):
					below = append(below, name)
				case entry.Type().IsRegular() && configures(base):
					names = append(names, name)
				}
			}
		}
		folders = below
	}
	return names
}

func configures(base string) bool {
	return strings.HasPrefix(base, ".env") || strings.HasPrefix(base, "Dockerfile") ||
		slices.Contains([]string{".cfg", ".env", ".tf", ".tfvars", ".yaml", ".yml"}, path.Ext(base))
}
