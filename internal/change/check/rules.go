package check

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A Rule is one kind of fault.
type Rule struct {
	Name     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"` // what it finds
	Why      string   `json:"why"`
	Fix      string   `json:"fix"`
	// Optional marks a matter of policy, which is checked only on request.
	Optional bool `json:"optional,omitempty"`
	// Upgrade marks a rule about what Airflow 3 changed. It runs only when the files are read for that version.
	Upgrade bool `json:"upgrade,omitempty"`

	// find sees one DAG file and what that uses, and compare the outlines of all. Either may be nil.
	find    func(*pass)
	compare func(*survey)

	strictly      Severity // of every finding, under Choices.Strict
	severityIsSet bool     // by the project, and so for every finding
}

// Rules lists every rule, with the highest severity that it gives by default.
func Rules() []*Rule {
	return []*Rule{
		// The file does not load.
		syntaxError(), importError(), cycle(), duplicateTaskID(), duplicateDAGID(), unknownArgument(), badArgument(), badSchedule(),
		// A task fails.
		undefinedName(), badCall(), missingKey(), unstorableXCom(), templateSyntax(), unknownTemplateName(), missingTemplate(),
		// It loads, and does something else than was meant.
		unknownTaskID(), xcomNotUpstream(), neverRuns(), lateBinding(), unknownDAG(), largeCatchup(),
		sensorNeverMeets(), unconnectedTask(), ignoredArgument(), joinedStrings(), missingFString(), unrenderedTemplate(), templateAsText(),
		// It burdens Airflow.
		parseTimeIO(), parseTimeValue(), slowImport(), largeXCom(), blockingSensor(), podResources(),
		// It is unsafe.
		hardcodedSecret(), shellInjection(), privilegedPod(), unpinnedImage(),
		// It was right for Airflow 2. Of two fixes that overlap, the earlier rule's is made first.
		removedImport(), removedArgument(), movedImport(), changedSchedule(), removedContext(), noLogicalDate(),
		changedXComPull(), changedValue(), databaseAccess(), removedFeature(),
	}
}

// Level is the rule's severity as lists show it.
func (r *Rule) Level() string {
	if r.Optional {
		return "off"
	}
	return string(r.Severity)
}

// Named finds a rule.
func Named(name string) (*Rule, error) {
	var n namer
	if name = n.rule(name); n.err != nil {
		return nil, n.err
	}
	rules := Rules()
	return rules[slices.IndexFunc(rules, func(r *Rule) bool { return r.Name == name })], nil
}

//go:embed dags
var examples embed.FS

// An ExampleFile is part of a rule's example. Faults are marked "# want: RULE".
type ExampleFile struct {
	Name string `json:"name"`
	Text string `json:"text" redact:"-"` // ours, and one shows a secret
}

// Example gives the files that show the rule's fault beside the right way.
func (r *Rule) Example() []ExampleFile {
	names, _ := fs.Glob(examples, "dags/"+r.Name+"/*") // the pattern is well formed
	files := make([]ExampleFile, len(names))
	for i, name := range names {
		data, _ := examples.ReadFile(name) // it was just listed
		files[i] = ExampleFile{path.Base(name), strings.ReplaceAll(string(data), "\r\n", "\n")}
	}
	return files
}

// Shown is the text with its marks put for a reader.
func (f ExampleFile) Shown() string { return strings.ReplaceAll(f.Text, "# want: ", "# <- ") }
