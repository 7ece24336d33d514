package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Decision records what became of one part of a DAG.
type Decision struct {
	Component    string `json:"component" jsonschema:"the task, operator or setting in Airflow"`
	Outcome      string `json:"outcome,omitempty" jsonschema:"what it became in Prefect"`
	Rationale    string `json:"rationale,omitempty"`
	ManualAction string `json:"manual_action,omitempty" jsonschema:"work left for a person: a sentence, or a type such as setup_work_pool"`
}

// Section is the record of one DAG. DAGPath identifies it within the file.
type Section struct {
	DAGPath, FlowPath string
	Decisions         []Decision
	ManualActions     []string
	Steps             []Step
	// Notes are sentences to stand under the heading.
	Notes []string
}

// Check refuses a section that does not say what it is about.
func (s Section) Check() error {
	if s.DAGPath == "" || s.FlowPath == "" {
		return errors.New("dag_path and flow_path must each name a file")
	}
	if i := slices.IndexFunc(s.Decisions, func(d Decision) bool { return strings.TrimSpace(d.Component) == "" }); i >= 0 {
		return fmt.Errorf("decisions[%d] has no component; name the task, operator or setting that it is about", i)
	}
	return nil
}

// Step is an item of a checklist, with the command that does it, if there is one.
type Step struct{ Text, Command string }

func (s Step) item() string {
	if s.Command == "" {
		return escape(s.Text)
	}
	return escape(s.Text) + commandLead + code(s.Command)
}

func (s Section) key() string { return s.DAGPath }

func flowLine(flowPath string) string { return "\nNow the Prefect flow in " + escape(flowPath) + ".\n" }

func (s Section) render() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n%s\n", escape(s.DAGPath), flowLine(s.FlowPath))
	for _, note := range s.Notes {
		b.WriteString("Note: " + escape(note) + "\n\n")
	}
	b.WriteString("### Decisions\n\n")
	if len(s.Decisions) == 0 {
		b.WriteString("None were recorded.\n")
	} else {
		b.WriteString("| Component | Outcome | Rationale | Manual action |\n|---|---|---|---|\n")
	}
	for _, d := range s.Decisions {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", escape(d.Component), escape(d.Outcome), escape(d.Rationale), escape(d.ManualAction))
	}
	b.WriteString("\n### Checklist\n\n")
	checklist := s.checklist()
	if len(checklist) == 0 {
		b.WriteString("No manual actions were recorded.\n")
	}
	for _, item := range checklist {
		b.WriteString(openBox + item + "\n")
	}
	b.WriteString("\nTo cut over: compare the flow with Airflow's recent runs by `dagwright rehearse .`, which runs no task. Then pause\n" +
		"the DAG in Airflow, and turn on the deployment's schedule or trigger.\n")
	return b.String()
}

// checklist has one item for each distinct action, naming all who need it.
func (s Section) checklist() []string {
	var actions []string
	components := map[string][]string{}
	add := func(action string, component ...string) {
		if action = strings.TrimSpace(action); action == "" {
			return
		}
		if _, seen := components[action]; !seen {
			actions = append(actions, action)
		}
		components[action] = append(components[action], component...)
	}
	for _, d := range s.Decisions {
		add(d.ManualAction, escape(d.Component))
	}
	for _, action := range s.ManualActions {
		add(action)
	}
	for i, action := range actions {
		actions[i] = escape(action)
		if advice := adviceFor(action); advice != "" {
			actions[i] += ": " + advice
		}
		if names := components[action]; len(names) > 0 {
			actions[i] += " (for " + strings.Join(names, ", ") + ")"
		}
	}
	for _, step := range s.Steps {
		actions = append(actions, step.item())
	}
	return actions
}
