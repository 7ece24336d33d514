package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/migrate/prefect/compare"
	"dagwright/internal/ops"
	"dagwright/internal/prose"
)

func (a *app) validateCommand() *cobra.Command {
	var (
		in     ops.ValidateInput
		strict bool
	)
	command := &cobra.Command{
		Use: "validate DAG FLOW", Args: cobra.ExactArgs(2),
		Short: "Check that a Prefect flow has its DAG's tasks, order, conditions, arguments and failure handling",
		Long: `Compare a Prefect flow with the DAG that it replaces, running neither. The exit status is 1 if the flow does
not compile, differs, or has an issue that must be fixed.

A call stands for a task if its name, task_run_name or function is the task's id, in any letter case. Failing
that, its arguments, command or variable are tried. The sure way is .with_options(name=TASK_ID). Only the
default parameters are compared, unless a branch reads one. Edits to flowsteps itself are not seen.`,
		Example: "  dagwright validate dags/orders.py flows/orders.py",
		RunE: func(command *cobra.Command, args []string) error {
			in.DAG, in.Flow = args[0], args[1]
			answer, err := call(a, command, ops.Validate(), in)
			if err != nil {
				return err
			}
			if a.json {
				a.printJSON(answer.JSON)
			} else {
				a.printValidation(answer.Value)
			}
			if answer.Value.Found() || strict && answer.Value.Structure.Status != compare.Match {
				return errFound
			}
			return nil
		},
	}
	command.Flags().StringVar(&in.DAGID, "dag", "", "the `ID` of the DAG to compare, if the file has several")
	command.Flags().StringVar(&in.FlowName, "flow", "", "the `NAME` of the flow to compare, if the file has several")
	command.Flags().BoolVar(&strict, "strict", false, "also exit with status 1 if the structure is unknown")
	readingFlags(command, &in.Reading)
	return command
}

func (a *app) printValidation(v ops.Validation) {
	status := string(v.Structure.Status)
	switch {
	case v.Structure.Status == compare.Match && v.Found():
		status = a.paint.red(status + ", but the flow has faults")
	case v.Found():
		status = a.paint.red(status)
	case v.Structure.Status == compare.Match:
		status = a.paint.green(status)
	default:
		status = a.paint.yellow(status)
	}
	a.printf("Structure: %s\n%s\n", status, plain(v.Guidance))
}

func (a *app) readDAGCommand() *cobra.Command {
	var in ops.ReadDAGInput
	command := &cobra.Command{
		Use: "read-dag FILE", Args: cobra.ExactArgs(1),
		Short:   "Print a DAG file with its secrets masked, and what its migration involves",
		Example: "  dagwright read-dag dags/orders.py",
		RunE: func(command *cobra.Command, args []string) error {
			in.Path = args[0]
			return show(a, command, ops.ReadDAG(), in, a.printDAGFile)
		},
	}
	readingFlags(command, &in.Reading)
	return command
}

func (a *app) printDAGFile(out ops.DAGFile) {
	a.printf("%s\n", strings.TrimRight(plain(out.Source), "\n"))
	var dags, unknowns, masked, modules []string
	for _, d := range out.Graph.DAGs {
		dags = append(dags, fmt.Sprintf("%s: %s, %s", d.ID, prose.Count(len(d.Tasks), "task"), d.Schedule.Describe()))
	}
	for _, u := range out.Graph.Unknowns {
		unknowns = append(unknowns, fmt.Sprintf("line %d: %s", u.Line, u.Reason))
	}
	for _, secret := range out.Masked {
		masked = append(masked, fmt.Sprintf("line %d, column %d", secret.Line, secret.Column))
	}
	for _, module := range out.Modules {
		if relative, err := filepath.Rel(filepath.Dir(*out.Path), module); err == nil {
			modules = append(modules, filepath.ToSlash(relative))
		}
	}
	a.bullets("DAGs", dags)
	a.bullets("Not known", unknowns)
	a.bullets("Masked secrets", masked)
	a.bullets("Local modules", modules)
	a.bullets("Concepts to look up", out.Concepts)
}
