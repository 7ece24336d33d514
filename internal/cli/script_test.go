package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dagwright/internal/cli"
	"dagwright/internal/golden"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dagwright": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs testdata/script/*.txtar through the real command line.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: golden.Updating(),
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_CACHE_HOME", t.TempDir())
			return nil
		},
	})
}

// exits runs a program and checks its exit status: "exits 2 dagwright graph missing".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		status = err.Error()
	}
	if status != "exit status "+args[0] {
		ts.Fatalf("got %s, want exit status %s", status, args[0])
	}
}
