package cli

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dagwright/internal/golden"
)

func TestThePageOfCommands(t *testing.T) {
	root := (&app{}).rootCommand()
	page := golden.Page("Commands", "Results go to stdout, and all else to stderr. `--json` prints the object that the command's [tool](tools.md) returns.\n"+
		"The exit status is 0 when the work is done, 1 when it found something, and 2 when it could not be done.\n"+
		"`dagwright completion bash` prints a completion script; so do `zsh`, `fish` and `powershell`.")
	var sections strings.Builder
	for _, group := range root.Groups() {
		fmt.Fprintf(page, "\n| %s | |\n|---|---|\n", strings.TrimSuffix(group.Title, ":"))
		for _, command := range root.Commands() {
			if command.GroupID == group.ID && !command.Hidden {
				page.WriteString(golden.Row(fmt.Sprintf("[`%s`](#%[1]s)", command.Name()), command.Short))
				describe(t, &sections, command, "##")
			}
		}
	}
	golden.Check(t, "../../docs/commands.md", page.String()+sections.String())
}

func describe(t *testing.T, page *strings.Builder, command *cobra.Command, heading string) {
	fmt.Fprintf(page, "\n%s %s\n\n", heading, strings.TrimPrefix(command.CommandPath(), "dagwright "))
	if !command.HasSubCommands() || command.HasLocalFlags() {
		fmt.Fprintf(page, "`%s`\n\n", strings.TrimSuffix(command.UseLine(), " [flags]"))
		if command.Example == "" {
			t.Errorf("%s has no example", command.CommandPath())
		}
	}
	fmt.Fprintf(page, "%s\n", cmp.Or(command.Long, command.Short+"."))
	if len(command.Aliases) > 0 {
		fmt.Fprintf(page, "Also called `%s`.\n", strings.Join(command.Aliases, "`, `"))
	}
	if command.Example != "" {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
	}
	header := "\n| Flag | Meaning |\n|---|---|\n"
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := "`" + strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)) + "`"
		if flag.Shorthand != "" {
			name += ", `-" + flag.Shorthand + "`"
		}
		if given := strings.Trim(flag.DefValue, "[]"); given != "" && given != "false" && given != "0" && given != "0s" {
			usage += " (default " + given + ")"
		}
		page.WriteString(header + golden.Row(name, usage))
		header = ""
	})
	for _, sub := range command.Commands() {
		if !sub.Hidden {
			describe(t, page, sub, "###")
		}
	}
}
