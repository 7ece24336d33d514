// Package cli is the command line: flags in, an operation called, text or JSON out.
// Results go to stdout and all else to stderr. The exit status is 0 when the work is
// done, 1 when it found something, and 2 when it could not be done.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"dagwright/internal/ops"
	"dagwright/internal/prose"
	"dagwright/internal/redact"
)

// errFound ends a command with status 1 and no message: its result says what was found.
var errFound = errors.New("found something")

// Process is what a command takes from the process that runs it.
type Process struct {
	Args           []string // without the program's name
	Env            ops.Environ
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Main runs the command line of this process and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once
	if len(os.Args) > 1 && readsRepository(os.Args[1]) && os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		collectLate(roomyHeap(os.Args[1]))
	}
	return Run(ctx, Process{Args: os.Args[1:], Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

func readsRepository(command string) bool {
	return slices.Contains([]string{"graph", "check", "diff", "upgrade", "render", "convert", "assess"}, command)
}

// Run runs one command line and returns its exit status.
func Run(ctx context.Context, p Process) int {
	a := &app{Process: p, paint: paletteFor(p.Stdout, p.Env)}
	defer a.close()
	root := a.rootCommand()
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return 1
	}
	if failure, ok := errors.AsType[*ops.Error](err); ok && a.json {
		a.printJSON(failure.JSON())
	}
	if !a.started && strings.Contains(err.Error(), " arg(s)") { // Cobra's words for it name no argument
		_, wanted, _ := strings.Cut(command.Use, " ")
		err = fmt.Errorf("%s takes %s, and was given %s", command.Name(), wanted, prose.Count(command.Flags().NArg(), "argument"))
	}
	// An error in a flag repeats its value, which no operation has masked.
	a.warnf("%s %s\n", paletteFor(p.Stderr, p.Env).red("error:"), plain(redact.Text(err.Error())))
	if !a.started {
		a.warnf("Usage: %s\nSee '%s --help'.\n", command.UseLine(), command.CommandPath())
	}
	return 2
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "dagwright",
		Short: "Operate, check and migrate Apache Airflow",
		Long: "dagwright finds why Airflow runs fail, reads DAG files without running them, and helps move them to Prefect.\n" +
			"Coding agents get the same through 'dagwright mcp'.",
		Example: `  dagwright diagnose 'https://airflow.example.com/dags/orders/runs/manual__2026-01-05'
  dagwright graph dags/
  dagwright check dags/`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.start,
	}
	root.SetArgs(append([]string{}, a.Args...)) // nil would mean os.Args
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON, as the MCP tool returns it")
	addGroup(root, "Operate Airflow:", slices.Concat(a.diagnoseCommands(), a.operateCommands(), a.doctorCommands()))
	addGroup(root, "Read and change DAG files:", slices.Concat(a.graphCommands(), a.checkCommands(), a.chainCommands()))
	addGroup(root, "Migrate to Prefect:", a.migrateCommands())
	addGroup(root, "Serve coding agents and editors:", []*cobra.Command{a.mcpCommand(), a.lspCommand()})
	return root
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// parent makes a command that only holds others. Cobra would answer a mistyped one with help and status 0.
func parent(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	command.AddCommand(commands...)
	command.Args = func(c *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		names := make([]string, len(commands))
		for i, sub := range commands {
			names[i] = sub.Name()
		}
		return fmt.Errorf("unknown command %q for %q; choose from %s", args[0], c.CommandPath(), strings.Join(names, ", "))
	}
	return command
}

// release is set by the linker in wheels, images and archives, which may be built with no git history at hand.
var release string

// version is the release, or else what the Go toolchain stamped from the checkout.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.Stdout, format, args...) }
func (a *app) warnf(format string, args ...any)  { _, _ = fmt.Fprintf(a.Stderr, format, args...) }
