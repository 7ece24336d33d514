package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/ops"
)

// intFlag adds a flag that leaves its target nil unless it is given.
func intFlag(command *cobra.Command, target **ops.Int, name, usage string) {
	command.Flags().Var(optionalInt{target}, name, usage)
}

type optionalInt struct{ target **ops.Int }

func (optionalInt) Type() string   { return "int" }
func (optionalInt) String() string { return "" }

func (o optionalInt) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil {
		return errors.New("it must be a whole number")
	}
	*o.target = new(ops.Int(n))
	return nil
}

// choiceFlag adds a flag whose choices the shell can complete.
func choiceFlag(command *cobra.Command, target *string, name, value, usage string, choices ...string) {
	command.Flags().StringVar(target, name, value, usage+": "+strings.Join(choices, ", "))
	completeWith(command, name, choices)
}

func completeWith(command *cobra.Command, name string, choices []string) {
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
}

// formatFlag adds --format, whose first choice is the default, and in which json is another way to say --json.
func (a *app) formatFlag(command *cobra.Command, choices ...string) *formatChoice {
	f := &formatChoice{name: choices[0], choices: choices, json: &a.json}
	command.Flags().Var(f, "format", "the `FORMAT` to print: "+strings.Join(choices, ", "))
	completeWith(command, "format", choices)
	return f
}

type formatChoice struct {
	name    string
	choices []string
	json    *bool
}

func (*formatChoice) Type() string     { return "string" }
func (f *formatChoice) String() string { return f.name }

func (f *formatChoice) Set(text string) error {
	if f.name = strings.ToLower(text); !slices.Contains(f.choices, f.name) {
		return errors.New("use one of " + strings.Join(f.choices, ", "))
	}
	*f.json = *f.json || f.name == "json"
	return nil
}

// forTool is the choice as an operation takes it. Text is made here, from the operation's plain result.
func (f *formatChoice) forTool() string {
	if f.name == "text" {
		return ""
	}
	return f.name
}

// instanceFlag adds --instance.
func (a *app) instanceFlag(command *cobra.Command, target *ops.Target) {
	command.Flags().StringVarP(&target.Instance, "instance", "i", "", "the instance's `NAME`, if not the link's or the default")
	_ = command.RegisterFlagCompletionFunc("instance", a.completeInstances) // fails only for an unknown flag
	if command.ValidArgsFunction == nil && command.ValidArgs == nil {
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
}

func (a *app) completeInstances(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	answer, _ := call(a, command, ops.ListInstances(), struct{}{}) // with no instances there is nothing to offer
	return answer.Value.Instances, cobra.ShellCompDirectiveNoFileComp
}

// targetArgs reads "URL | DAG_ID [RUN_ID [TASK_ID]]" into a target and the ids that
// follow its DAG's. After a link, arguments go on from the run id.
func targetArgs(args []string, dag *ops.DAGTarget, ids ...*string) {
	if len(args) == 0 {
		return
	}
	if strings.Contains(args[0], "/") {
		dag.UIURL = args[0]
	} else {
		dag.DAGID = args[0]
	}
	for i, arg := range args[1:] {
		*ids[i] = arg
	}
}
