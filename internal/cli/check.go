package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"dagwright/internal/change/check"
	"dagwright/internal/dag"
	"dagwright/internal/ops"
	"dagwright/internal/prose"
)

const shownUnchecked = 10

func (a *app) checkCommands() []*cobra.Command {
	return []*cobra.Command{a.checkCommand(), a.explainCommand(), a.upgradeCommand()}
}

func (a *app) checkCommand() *cobra.Command {
	in := ops.CheckInput{Whole: true}
	var format *formatChoice
	var fix bool
	var fixing ops.Fixing
	command := &cobra.Command{
		Use: "check [PATH...]", Short: "Find faults in DAG files, without running them",
		Long: "Find faults in DAG files and the modules that they import. The exit status is 1 if there is a warning or an error.\n" +
			"With --airflow 3, it also finds what that version removed.",
		Example: `  dagwright check dags/
  dagwright check dags/ --since main...
  dagwright check dags/ --fix --dry-run
  dagwright check dags/orders.py --ignore slow-import --format github`,
		RunE: func(command *cobra.Command, args []string) error {
			in.Paths = args
			printers := map[string]func(ops.CheckResult){"text": a.printFindings, "concise": a.printConcise, "sarif": a.printSARIF, "github": a.printAnnotations}
			print := func(out ops.CheckResult) { printers[format.name](fromWorkingDirectory(out)) }
			if fix {
				return show(a, command, ops.Fix(), ops.FixInput{CheckInput: in, Fixing: fixing}, print)
			} else if fixing != (ops.Fixing{}) {
				return ops.Errorf(ops.InvalidInput, "--dry-run and --unsafe-fixes go with --fix")
			}
			return show(a, command, ops.Check(), in, print)
		},
	}
	format = a.formatFlag(command, "text", "concise", "json", "sarif", "github")
	flags := command.Flags()
	flags.StringVar(&in.Since, "since", "", "report only what this git `REVISION` does not have; main... is where the branch left main")
	flags.StringSliceVar(&in.Select, "select", nil, "run only these `RULES`")
	flags.StringSliceVar(&in.Ignore, "ignore", nil, "leave out these `RULES`")
	flags.BoolVar(&in.NoCache, "no-cache", false, "check every file afresh, and store nothing")
	flags.BoolVar(&fix, "fix", false, "make the fixes that keep the meaning, and report what is left")
	flags.BoolVar(&fixing.Unsafe, "unsafe-fixes", false, "with --fix, also make those that guess what was meant")
	flags.BoolVar(&fixing.DryRun, "dry-run", false, "with --fix, print the diff and write nothing")
	choiceFlag(command, &in.FailOn, "fail-on", "", "the lowest `SEVERITY` that makes the exit status 1 (default warning)", "error", "warning", "note", "never")
	for _, name := range []string{"select", "ignore"} {
		_ = command.RegisterFlagCompletionFunc(name, completeRules) // fails only for an unknown flag
	}
	readingFlags(command, &in.Reading)
	return command
}

func completeRules(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, rule := range check.Rules() {
		names = append(names, rule.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// fromHere rewrites a path so that terminals, editors and GitHub can open it.
func fromHere(base, file string) string {
	here, _ := os.Getwd() // with none, the path stays absolute
	file = filepath.Join(base, file)
	if relative, err := filepath.Rel(here, file); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}

func fromWorkingDirectory(out ops.CheckResult) ops.CheckResult {
	move := func(file *string) { *file = fromHere(out.Base, *file) }
	for i := range out.Findings {
		move(&out.Findings[i].File)
		for j := range out.Findings[i].Route {
			move(&out.Findings[i].Route[j].File)
		}
		for _, fix := range out.Findings[i].Fixes {
			for j := range fix.Edits {
				move(&fix.Edits[j].File)
			}
		}
	}
	for i := range out.Unchecked {
		move(&out.Unchecked[i].File)
	}
	return out
}

func ruleOf(out ops.CheckResult, f check.Finding) *check.Rule {
	return out.Rules[slices.IndexFunc(out.Rules, func(rule *check.Rule) bool { return rule.Name == f.Rule })]
}

func (a *app) severity(s check.Severity) func(string) string {
	return map[check.Severity]func(string) string{check.Error: a.paint.red, check.Warning: a.paint.yellow, check.Note: a.paint.cyan}[s]
}

func (a *app) printHeadline(f check.Finding) {
	place := fmt.Sprintf("%s:%d:%d:", cell(f.File), f.Line, f.Column)
	a.printf("%s %s %s\n", a.paint.bold(place), a.severity(f.Severity)(string(f.Severity)+"["+f.Rule+"]:"), cell(f.Message))
}

// printDiff prints a unified diff.
func (a *app) printDiff(diff string) {
	for line := range strings.Lines(diff) {
		line = plain(strings.TrimRight(line, "\r\n"))
		switch {
		case strings.HasPrefix(line, "+"):
			line = a.paint.green(line)
		case strings.HasPrefix(line, "-"):
			line = a.paint.red(line)
		}
		a.printf("%s\n", line)
	}
	if diff != "" {
		a.printf("\n")
	}
}

func (a *app) printConcise(out ops.CheckResult) {
	a.printDiff(out.Diff)
	for _, f := range out.Findings {
		a.printHeadline(f)
	}
	a.printf("%s\n", checkSummary(out))
}

// groupNotes keeps the first note of each rule, and puts those last. It counts the notes by rule.
func groupNotes(all []check.Finding) (shown []check.Finding, notes map[string]int) {
	var firsts []check.Finding
	notes = map[string]int{}
	for _, f := range all {
		if f.Severity != check.Note {
			shown = append(shown, f)
		} else if notes[f.Rule]++; notes[f.Rule] == 1 {
			firsts = append(firsts, f)
		}
	}
	return append(shown, firsts...), notes
}

func (a *app) printFindings(out ops.CheckResult) {
	a.printDiff(out.Diff)
	explained := map[string]bool{}
	findings, alike := groupNotes(out.Findings)
	for _, f := range findings {
		paint := a.severity(f.Severity)
		a.printHeadline(f)
		if f.Source != "" {
			spaced := func(text string) string { return strings.ReplaceAll(plain(text), "\t", " ") }
			a.printf("%s %s\n", a.paint.dim(fmt.Sprintf("%5d |", f.Line)), spaced(f.Source))
			a.printf("%s %s%s\n", a.paint.dim("      |"), strings.Repeat(" ", ansi.StringWidth(spaced(f.Before))), paint(strings.Repeat("^", max(1, ansi.StringWidth(spaced(f.Marked))))))
		}
		if len(f.Route) > 0 {
			a.printf("  %s %s\n", a.paint.dim("from:"), cell(routeText(f.Route)))
		}
		for _, fix := range f.Fixes {
			flags := "--fix"
			if !fix.Safe {
				flags += " --unsafe-fixes"
			}
			a.printf("  %s %s (%s)\n", a.paint.dim("edit:"), cell(fix.Title), flags)
		}
		if more := alike[f.Rule] - 1; f.Severity == check.Note && more > 0 {
			a.printf("  %s %d more like it, which --format concise lists\n", a.paint.dim("also:"), more)
		}
		if rule := ruleOf(out, f); !explained[rule.Name] {
			explained[rule.Name] = true
			a.printf("   %s %s\n   %s %s\n", a.paint.dim("why:"), rule.Why, a.paint.dim("fix:"), rule.Fix)
		}
		a.printf("\n")
	}
	if len(out.Unchecked) > 0 {
		a.printf("%s\n", a.paint.bold("Not checked in full:"))
		for _, u := range out.Unchecked[:min(len(out.Unchecked), shownUnchecked)] {
			a.printf("  %s: %s\n", cell(strings.TrimSuffix(fmt.Sprintf("%s:%d", u.File, u.Line), ":0")), cell(u.Reason))
		}
		if more := len(out.Unchecked) - shownUnchecked; more > 0 {
			a.printf("  and %d more, which --json lists\n", more)
		}
		a.printf("\n")
	}
	a.printf("%s\n", checkSummary(out))
}

func routeText(route []dag.Place) string {
	steps := make([]string, len(route))
	for i, step := range route {
		steps[i] = step.String()
	}
	return strings.Join(steps, " → ")
}

func checkSummary(out ops.CheckResult) string {
	s := out.Summary
	var counts []string
	for _, c := range []struct {
		n    int
		noun string
	}{{s.Errors, "error"}, {s.Warnings, "warning"}, {s.Notes, "note"}} {
		if c.n > 0 {
			counts = append(counts, prose.Count(c.n, c.noun))
		}
	}
	if len(counts) == 0 {
		counts = []string{"No findings"}
	}
	text := fmt.Sprintf("%s in %s (%s)", strings.Join(counts, ", "), prose.Count(s.Files, "file"), prose.Count(s.DAGs, "DAG"))
	if s.UncheckedFiles > 0 {
		text += "; " + prose.Count(s.UncheckedFiles, "file") + " not checked in full"
	}
	if s.Existing > 0 {
		text += fmt.Sprintf("; %d older left out", s.Existing)
	}
	if s.Suppressed > 0 {
		text += fmt.Sprintf("; %d ignored", s.Suppressed)
	}
	if s.Fixable > 0 {
		text += fmt.Sprintf("; --fix can fix %d", s.Fixable)
	}
	if s.Fixed > 0 && out.DryRun {
		text += fmt.Sprintf("; that is after %d would be fixed in %s", s.Fixed, prose.Count(len(out.Changed), "file"))
	} else if s.Fixed > 0 {
		text += fmt.Sprintf("; %d fixed in %s", s.Fixed, prose.Count(len(out.Changed), "file"))
	}
	return text + "."
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain [RULE]", Short: "Say what a rule of check finds and why, or list the rules",
		Example: "  dagwright explain never-runs", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeRules,
		RunE: func(command *cobra.Command, args []string) error {
			return show(a, command, ops.Explain(), ops.ExplainInput{Rule: strings.Join(args, "")}, func(out ops.Explanation) {
				if len(args) == 0 {
					var rows [][]string
					for _, rule := range out.Rules {
						rows = append(rows, []string{rule.Name, a.severity(rule.Severity)(rule.Level()), rule.Summary})
					}
					a.table(nil, rows)
					return
				}
				rule := out.Rules[0]
				a.printf("%s (%s)\n\n%s\n\nWhy: %s\nFix: %s\n", a.paint.bold(rule.Name), rule.Level(), rule.Summary, rule.Why, rule.Fix)
				for _, file := range out.Example {
					a.printf("\n%s\n%s", a.paint.dim("# "+file.Name), file.Shown())
				}
			})
		},
	}
}
