package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"dagwright/internal/lsp"
	"dagwright/internal/ops"
)

func (a *app) lspCommand() *cobra.Command {
	var reading ops.Reading
	command := &cobra.Command{
		Use:     "lsp",
		Short:   "Serve findings, fixes and ids to an editor",
		Long:    "Speak the Language Server Protocol on stdin and stdout. An editor starts this; it writes no file of yours.",
		Example: "  dagwright lsp\n  dagwright lsp --airflow 3",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if a.Env.Get("GOGC") == "" {
				keepHeapAbove(64 << 20) // what a check after an edit makes, so that few wait for a collection
			}
			err := lsp.Serve(command.Context(), a.service, reading, a.Stdin, a.Stdout)
			if errors.Is(err, lsp.ErrNoShutdown) {
				return errFound // the protocol asks for status 1
			}
			return err
		},
	}
	command.Flags().Bool("stdio", true, "has no effect; some editors pass it")
	readingFlags(command, &reading)
	return command
}
