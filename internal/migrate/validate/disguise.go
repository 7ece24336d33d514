package validate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/migrate/convert/support"
)

// disguiseFolder comes first on Python's path, and so hides the real support package.
const disguiseFolder = ".disguise"

// airflowInDisguise returns a support package in which each name is the one of Airflow's that it stands for.
func airflowInDisguise() map[string][]byte {
	texts := map[string]string{
		"files":  "import os\ndef project_path(relative): return os.path.join(__file__.rsplit('/', 3)[0], relative)\n",
		"manual": "def unconverted(name): return getattr(__import__(name.rpartition('.')[0], fromlist=['_']), name.rpartition('.')[2])\nunconverted_step = unconverted\n",
	}
	for _, row := range support.Translations() {
		symbol, old := row.Symbol(), row.Old[0]
		from := "airflow." + strings.TrimSuffix("utils."+old, "."+bare(old))
		if classes := catalog.Named(old); len(classes) > 0 {
			from = classes[0].Module
		} else if old == bare(old) {
			from = "airflow.utils.helpers" // in a package, a function's name would be taken for a module's
		}
		line := fmt.Sprintf("from %s import %s as %s\n", from, bare(old), symbol.Name)
		switch {
		case strings.HasPrefix(old, "task."):
			line = "from airflow.decorators import task as _task\n" + symbol.Name + " = _" + old + "\n"
		case old == "Variable":
			line = "from airflow.models import Variable as _Variable\nclass Variable(_Variable): require = staticmethod(_Variable.get)\n"
		}
		texts[symbol.Module] += line
		if symbol.ImportedFrom() == support.Package {
			texts["__init__"] += line
		}
	}
	texts["__init__"] += "NOT_GIVEN = None\nhanded = []\n"
	texts["__init__"] += "def hand(logical_date=None, **given):\n    handed.append(dict(given, logical_date=logical_date))\n    return __import__('prefect').State()\n"
	texts["variables"] += "def secret(name): return Variable.get(name)\n"
	files := map[string][]byte{}
	for module, text := range texts {
		files[path.Join(disguiseFolder, support.Package, module+".py")] = []byte(text)
	}
	return files
}

func bare(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

// newName spells a name of Airflow's and its counterpart in the support package alike. It returns "" for any other.
func newName(dotted string) string {
	if owner, isLookUp := strings.CutSuffix(strings.Replace(dotted, ".Variable.require", ".Variable.get", 1), ".Variable.get"); isLookUp {
		return strings.Replace(newName(owner+".Variable"), "Variable", "Variable.get", 1)
	}
	isCounterpart := func(row *support.Translation) bool { return bare(row.New) == bare(dotted) }
	if strings.HasPrefix(dotted, support.Package+".") && slices.ContainsFunc(support.Translations(), isCounterpart) {
		return bare(dotted)
	}
	if row := support.Translate(dotted); row != nil && strings.HasPrefix(dotted, "airflow.") {
		return row.Symbol().Name
	}
	return ""
}

// ignores reports whether an argument of one of Airflow's classes makes no difference to its counterpart.
func ignores(class, argument string) bool {
	row := support.Translate(class)
	if row == nil || row.Symbol().Class() == nil {
		return false
	}
	treatment, _ := row.Symbol().Class().Argument(argument)
	return treatment == support.Ignored
}
