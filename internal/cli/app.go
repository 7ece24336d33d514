package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"dagwright/internal/ops"
	"dagwright/internal/source"
)

// app is what the commands of one run share.
type app struct {
	Process
	json  bool
	paint palette // for stdout

	started bool // the command line was understood
	service *ops.Service
	log     *slog.Logger
	logFile *os.File
}

// start builds the service, once the command line has been parsed.
func (a *app) start(command *cobra.Command, _ []string) error {
	a.started = true
	settings, err := ops.ReadSettings(a.Env)
	if err != nil {
		return err
	}
	// A server logs to stderr; other commands only when a level is set.
	var sinks []io.Writer
	if command.Name() == "mcp" || a.Env.Setting("LOG_LEVEL") != "" {
		sinks = append(sinks, a.Stderr)
	}
	if settings.LogFile != "" {
		if a.logFile, err = os.OpenFile(settings.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return fmt.Errorf("AIRFLOW_MCP_LOG_FILE cannot be written: %w", err)
		}
		sinks = append(sinks, a.logFile)
	}
	a.log = slog.New(slog.NewJSONHandler(io.MultiWriter(sinks...), &slog.HandlerOptions{Level: settings.LogLevel, ReplaceAttr: ops.LogLevelName}))
	a.service = ops.NewService(ops.Config{Env: a.Env, Settings: settings, Log: a.log, Version: version(), CacheFolder: source.CacheFolder()})
	return nil
}

func (a *app) close() {
	if a.logFile != nil {
		_ = a.logFile.Close() // records are written unbuffered
	}
}

// call runs an operation, with its progress on stderr.
func call[In, Out any](a *app, command *cobra.Command, op ops.Op[In, Out], in In) (ops.Answer[Out], error) {
	ctx := ops.WithProgress(command.Context(), func(message string) { a.warnf("%s\n", plain(message)) })
	return ops.Call(ctx, a.service, op, in)
}

// show runs an operation and prints its result: as JSON under --json, else through text.
// A result whose Found method says so makes the exit status 1.
func show[In, Out any](a *app, command *cobra.Command, op ops.Op[In, Out], in In, text func(Out)) error {
	answer, err := call(a, command, op, in)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(answer.JSON)
	} else {
		text(answer.Value)
	}
	if result, ok := any(answer.Value).(interface{ Found() bool }); ok && result.Found() {
		return errFound
	}
	return nil
}

// printJSON indents for a person at a terminal, and keeps to one line for a program.
func (a *app) printJSON(data []byte) {
	var indented bytes.Buffer
	if isTerminal(a.Stdout) && json.Indent(&indented, data, "", "  ") == nil {
		data = indented.Bytes()
	}
	a.printf("%s\n", data)
}
