package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/change/diff"
	"dagwright/internal/git"
	"dagwright/internal/ops"
)

func (a *app) diffCommand() *cobra.Command {
	in := ops.DiffInput{Whole: true}
	var strict, exitCode bool
	command := &cobra.Command{
		Use:   "diff [REV | OLD_PATH] [PATH]",
		Short: "Show what a change does to the task graphs",
		Long: `Compare the graphs that DAG files build: the working tree against a git revision (HEAD by default), or one
folder against another. Nothing is run, and the repository is not touched.

main... is the commit where this branch left main, and A..B or A...B compares two commits. The working tree
includes untracked files. A keyword that is only spelled out at its default is no change.`,
		Example: `  dagwright diff
  dagwright diff origin/main... dags/ --format markdown
  dagwright diff v1.2..v1.3
  dagwright diff old/dags new/dags`,
		Args: cobra.MaximumNArgs(2),
	}
	format := a.formatFlag(command, "text", "json", "markdown")
	command.Flags().StringVar(&in.DAGID, "dag", "", "compare only the DAG with this `ID`")
	command.Flags().BoolVar(&exitCode, "exit-code", false, "exit 1 unless the graphs are known to be the same")
	command.Flags().BoolVar(&strict, "strict", false, "exit 1 if anything is unknown or a file is broken")
	readingFlags(command, &in.Reading)
	command.RunE = func(command *cobra.Command, args []string) error {
		in.Format = format.forTool()
		if err := diffArgs(command.Context(), args, &in); err != nil {
			return err
		}
		answer, err := call(a, command, ops.Diff(), in)
		if err != nil {
			return err
		}
		result := answer.Value
		switch {
		case a.json:
			a.printJSON(answer.JSON)
		case format.name == "markdown":
			a.printf("%s", plain(result.Markdown))
		default:
			a.printf("%s", result.Render(a.paintDiffLine))
		}
		if strict && !result.Complete || exitCode && result.Status != diff.Unchanged {
			return errFound
		}
		return nil
	}
	return command
}

// diffArgs tells a revision from a path. Like git, it refuses a word that is both.
func diffArgs(ctx context.Context, args []string, in *ops.DiffInput) error {
	if len(args) == 0 {
		return nil
	}
	first := args[0]
	if len(args) == 2 {
		in.Path = args[1]
	}
	if _, err := os.Stat(first); err != nil || strings.HasSuffix(first, "...") { // Windows drops dots at the end of a path
		in.Revision = first
		return nil //nolint:nilerr // what is no path is a revision
	}
	if repository, err := git.Open(ctx, cmp.Or(in.Path, ".")); err == nil {
		if _, err := repository.Resolve(ctx, first); err == nil {
			return ops.Errorf(ops.InvalidInput, "%s is both a revision and a path. Write ./%[1]s for the path, or %[1]s~0 for the revision", first)
		}
	}
	if len(args) == 2 {
		in.BeforePath = first
	} else {
		in.Path = first
	}
	return nil
}

func (a *app) paintDiffLine(line diff.Line) string {
	text := plain(line.Text)
	switch line.Sign {
	case '@':
		return a.paint.bold(text)
	case '+':
		return a.paint.green(text)
	case '-':
		return a.paint.red(text)
	case '!', '?':
		return a.paint.yellow(text)
	}
	return text
}
