package ops_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"dagwright/internal/golden"
	"dagwright/internal/ops"
)

func TestThePageOfSettings(t *testing.T) {
	page := golden.Page("Settings", "Each is an environment variable. Those that start with `AIRFLOW_MCP_` may be in any letter case, and `dagwright doctor`\n"+
		"points out mistyped ones. A repository's own settings are in [`.dagwright.yaml`](setup.md#the-project-file).")
	for _, group := range ops.SettingGroups() {
		fmt.Fprintf(page, "\n%s\n\n| Variable | Default | Meaning |\n|---|---|---|\n", strings.TrimSpace("## "+group.Title+"\n\n"+group.About))
		for _, s := range group.Settings {
			page.WriteString(golden.Row("`"+group.Prefix+s.Name+"`", s.Default, s.Meaning))
		}
	}
	golden.Check(t, "../../docs/settings.md", page.String())
}

func TestEverySettingThatTheCodeReadsIsInTheTable(t *testing.T) {
	listed := map[string]bool{}
	for _, group := range ops.SettingGroups() {
		for _, s := range group.Settings {
			listed[s.Name], listed[group.Prefix+s.Name] = true, true
		}
	}
	read := regexp.MustCompile(`(?:\b(?:[sS]etting|Bool|Int|List|Seconds|number|duration)\("([A-Z][A-Z_]+)"|"((?:AIRFLOW_CHAIN|MCP_PREFECT)_[A-Z_]+)")`)
	files, _ := doublestar.FilepathGlob("../**/*.go")
	seen := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range read.FindAllStringSubmatch(string(text), -1) {
			if seen++; !listed[match[1]+match[2]] && !strings.HasSuffix(file, "_test.go") {
				t.Errorf("%s reads %s, which SettingGroups lacks", file, match[1]+match[2])
			}
		}
	}
	if seen < 30 {
		t.Errorf("only %d uses of settings were found, so the pattern is out of date", seen)
	}
}
