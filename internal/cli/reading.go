package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/catalog"
	"dagwright/internal/ops"
)

// readingFlags adds the flags of every command that reads DAG files.
func readingFlags(command *cobra.Command, r *ops.Reading) {
	flags := command.Flags()
	flags.StringArrayVar(&r.PythonPath, "python-path", nil, "one more `FOLDER` to import from (repeatable)")
	valueFlags(command, r)
	flags.Func("airflow", "the `VERSION` of Airflow: 2, 3, or a release such as 2.10.5", func(text string) error {
		r.Airflow = new(ops.Int(catalog.ParseVersion(text)))
		return nil
	})
	_ = command.MarkFlagDirname("python-path") // fails only for an unknown flag
}

func valueFlags(command *cobra.Command, r *ops.Reading) {
	command.Flags().Var(assignments{&r.Variables}, "var", "the value of an Airflow Variable (repeatable)")
	command.Flags().Var(assignments{&r.Env}, "env", "the value of an environment variable (repeatable)")
}

// assignments collects NAME=VALUE flags. A value may hold commas and quotes, as JSON does.
type assignments struct{ target *map[string]string }

func (assignments) Type() string   { return "NAME=VALUE" }
func (assignments) String() string { return "" }

func (a assignments) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("write it as NAME=VALUE")
	}
	if *a.target == nil {
		*a.target = map[string]string{}
	}
	(*a.target)[name] = value
	return nil
}
