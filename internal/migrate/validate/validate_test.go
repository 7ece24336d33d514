package validate_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"dagwright/internal/catalog"
	"dagwright/internal/migrate/convert"
	"dagwright/internal/migrate/prefect/compare"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/migrate/validate"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
	"dagwright/internal/repo/repotest"
)

var everyMutant = flag.Bool("every-mutant", false, "try each mutant, and not one in seven")

// A pair is a DAG and a flow that is right.
type pair struct {
	name    string
	request validate.Request
}

func (p pair) validate(t *testing.T, code string) *compare.Structure {
	t.Helper()
	var err error
	if p.request.Flow, err = syntax.ParseBytes(flow.Path(p.request.FlowFile), []byte(code)); err != nil {
		return compare.NotCompared("%v", err)
	}
	structure, _, err := validate.Run(t.Context(), p.request)
	if err != nil {
		t.Fatal(err)
	}
	return structure
}

func newPair(t *testing.T, name string, dags *reader.Result, project fstest.MapFS, flowFile string) pair {
	t.Helper()
	tree, err := syntax.ParseBytes(flow.Path(flowFile), project[flowFile].Data)
	if err != nil {
		t.Fatal(err)
	}
	return pair{name, validate.Request{DAGs: dags, Flow: tree, FlowFile: flowFile, Project: project}}
}

// converted are the DAGs whose runs on Airflow e2e/convert replays, as convert writes them.
func converted(t *testing.T) (pairs []pair) {
	t.Helper()
	cases, _ := filepath.Abs("../../../e2e/convert/testdata/cases")
	recordings, _ := filepath.Glob(filepath.Join(cases, "*.json"))
	for _, recording := range recordings {
		var recorded struct{ Airflow int }
		if data, err := os.ReadFile(recording); err != nil || json.Unmarshal(data, &recorded) != nil {
			t.Fatal(recording, err)
		}
		file := strings.TrimSuffix(recording, ".json") + ".py"
		dags, err := reader.Read(t.Context(), repotest.Open(t, file, repo.Options{Root: cases}), reader.Options{Airflow: catalog.Version(recorded.Airflow)})
		if err != nil {
			t.Fatal(err)
		}
		project, err := convert.Plan(t.Context(), dags)
		if err != nil || len(project.Flows[0].Manual) > 0 {
			t.Fatalf("%s does not convert: %v", file, err)
		}
		files := fstest.MapFS{}
		for name, f := range project.Files {
			files[name] = &fstest.MapFile{Data: f.Data}
		}
		flowFile, _, _ := strings.Cut(project.Flows[0].Entrypoint, ":")
		pairs = append(pairs, newPair(t, filepath.Base(file), dags, files, flowFile))
	}
	return pairs
}

// written are the flows that package compare holds to be right, in the many styles that people have.
func written(t *testing.T) (pairs []pair) {
	t.Helper()
	paths, _ := filepath.Glob("../prefect/compare/testdata/pairs/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := fstest.MapFS{}
		for _, f := range archive.Files {
			files[f.Name] = &fstest.MapFile{Data: f.Data}
		}
		snapshot, err := repo.OpenFS(files, "dag.py", repo.Options{Root: "/pair"})
		if err != nil {
			t.Fatal(err)
		}
		dags, err := reader.Read(t.Context(), snapshot, reader.Options{})
		if err != nil {
			t.Fatal(err)
		}
		pairs = append(pairs, newPair(t, filepath.Base(path), dags, files, "flow.py"))
	}
	return pairs
}

func TestConvertedFlowsMatch(t *testing.T) {
	// An argument that rests on the environment, a result within a text, growing waits between tries, or macros.
	undecided := []string{"bash_env.py", "event_loop_and_backoff.py", "plain_pushes.py", "templated_op_kwargs.py", "user_macros.py"}
	pairs := converted(t)
	for _, p := range pairs {
		want := compare.Match
		if strings.Contains(p.request.Flow.File.Text, ".bridge(") || slices.Contains(undecided, p.name) {
			want = compare.Unknown
		}
		if got := p.validate(t, p.request.Flow.File.Text); got.Status != want {
			t.Errorf("%s: %s\n%s", p.name, got.Status, compare.Guidance(got, got.Issues))
		}
	}
	if len(pairs) < 60 {
		t.Errorf("only %d cases were found", len(pairs))
	}
}

// No edit of a right flow may get "match", unless testdata/harmless.txt lists it with the reason why it changes nothing that is compared.
func TestMutantsDoNotMatch(t *testing.T) {
	listed, err := os.ReadFile("testdata/harmless.txt")
	if err != nil {
		t.Fatal(err)
	}
	for corpus, pairs := range map[string][]pair{"written": written(t), "converted": converted(t)} {
		t.Run(corpus, func(t *testing.T) {
			t.Parallel()
			verdicts := map[compare.Status]int{}
			for _, p := range pairs {
				right := p.validate(t, p.request.Flow.File.Text)
				if right.Status != compare.Match {
					continue
				}
				for _, m := range mutants(p.request.Flow, ownCode(p.request.Flow)) {
					name := fmt.Sprintf("%s: %s: %.50q", p.name, m.kind, m.from)
					if crc32.ChecksumIEEE([]byte(name))%7 != 0 && !*everyMutant {
						continue
					}
					got := p.validate(t, m.code)
					verdicts[got.Status]++
					if got.Status == compare.Match && !strings.Contains(string(listed), name+"\n") && slices.Equal(got.Unchecked, right.Unchecked) && len(got.Issues) == len(right.Issues) {
						t.Errorf("%s matches with line %d as %.90s", name, m.line, strings.TrimSpace(strings.Split(m.code, "\n")[m.line-1]))
					}
				}
			}
			for _, status := range slices.Sorted(maps.Keys(verdicts)) {
				t.Logf("%s: %d", status, verdicts[status])
			}
		})
	}
}

// ownCode tells the functions that run as tasks from those that declare or start them.
func ownCode(tree *syntax.Module) func(*syntax.FunctionDef) bool {
	return func(function *syntax.FunctionDef) bool {
		text := tree.File.Slice(function.Range())
		if len(function.Decorators) > 0 {
			decorator := tree.File.Slice(function.Decorators[0].Range())
			return !slices.ContainsFunc([]string{"flow", "pipeline", "group", "contextmanager"}, func(word string) bool { return strings.Contains(decorator, word) })
		}
		return !slices.ContainsFunc([]string{"task_id=", ".submit(", "@task"}, func(mark string) bool { return strings.Contains(text, mark) })
	}
}
