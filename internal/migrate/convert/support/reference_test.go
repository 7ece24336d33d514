package support

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"dagwright/internal/golden"
)

func TestThePageOfOperators(t *testing.T) {
	page := golden.Page("Translated operators", "What [`convert`](migrate.md#convert) turns into classes of the project's `flowsteps` package, by module. They keep Airflow's\n"+
		"argument names and connections, and follow the providers of Airflow 2.11. `deferrable` steps wait in their own process.\n"+
		"Any other operator, argument or hook method is [bridged](migrate.md#the-bridge).")
	byModule := map[string][]*Translation{}
	for _, row := range Translations() {
		module, _, _ := strings.Cut(row.New, ".")
		byModule[module] = append(byModule[module], row)
	}
	for _, module := range slices.Sorted(maps.Keys(byModule)) {
		text, err := files.ReadFile("flowsteps/" + module + ".py")
		if err != nil {
			t.Fatal(err)
		}
		docstring, _, _ := strings.Cut(strings.TrimPrefix(string(text), `"""`), `"""`)
		fmt.Fprintf(page, "\n## %s\n\n%s\n\n", module, strings.TrimSpace(docstring))
		byTrial := map[string][]string{}
		for _, row := range byModule[module] {
			byTrial[row.Tried] = append(byTrial[row.Tried], row.Old...)
		}
		for _, tried := range slices.Sorted(maps.Keys(byTrial)) {
			fmt.Fprintf(page, "- `%s`: %s.\n", strings.Join(byTrial[tried], "`, `"), tried)
		}
	}
	golden.Check(t, "../../../../docs/operators.md", page.String())
}
