package repo_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dagwright/internal/dag"
	"dagwright/internal/git/gittest"
	"dagwright/internal/repo"
	"dagwright/internal/repo/repotest"
)

type files = map[string]string

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func open(t *testing.T, f files, name string) *repo.Snapshot {
	t.Helper()
	return repotest.Open(t, filepath.Join(repotest.Write(t, f), name), repo.Options{})
}

func text(t *testing.T, s *repo.Snapshot, name string) string {
	t.Helper()
	data, err := s.Read(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheDAGsFolderIsFoundFromAnyPath(t *testing.T) {
	layout := files{"airflow/dags/team/a.py": "", "scripts/b.py": ""}
	for given, want := range map[string][3]string{
		"airflow":                {"airflow", "airflow/dags", "airflow"},
		"airflow/dags":           {"airflow/dags", "airflow/dags", "airflow"},
		"airflow/dags/team/a.py": {"airflow/dags/team", "airflow/dags", "airflow"},
		"scripts":                {"scripts", "scripts", "."},
	} {
		s := open(t, layout, given)
		check(t, given+": base, dags folder and home", [3]string{s.Base, s.DAGs, s.Home()}, want)
		check(t, given+": there and back", s.Name(s.Display("scripts/b.py")), "scripts/b.py")
	}
}

func TestTheRootWithoutACheckout(t *testing.T) {
	for marker, want := range (files{"README.md": "project/airflow", "project/pyproject.toml": "project"}) {
		top := repotest.Write(t, files{marker: "", "project/airflow/dags/team/a.py": ""})
		if err := os.Remove(filepath.Join(top, ".git")); err != nil {
			t.Fatal(err)
		}
		s := repotest.Open(t, filepath.Join(top, "project/airflow/dags/team"), repo.Options{Within: top})
		if !strings.HasSuffix(filepath.ToSlash(s.Dir), want) {
			t.Errorf("with %s the root is %s, want %s", marker, s.Dir, want)
		}
	}
}

func TestNothingOutsideTheRootOrOverTheLimitIsRead(t *testing.T) {
	outside := filepath.Join(repotest.Write(t, files{"secret": "x"}), "secret")
	s := open(t, files{"full": strings.Repeat("x", repo.MaxFileSize), "over": strings.Repeat("x", repo.MaxFileSize+1)}, ".")
	check(t, "a file at the limit", len(text(t, s, "full")), repo.MaxFileSize)
	for name, want := range map[string]error{"over": repo.ErrTooLarge, "../secret": repo.ErrOutside, filepath.ToSlash(outside): repo.ErrOutside, "absent": fs.ErrNotExist} {
		if _, err := s.Read(name); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
	full, _ := s.Digest("full")
	if over, err := s.Digest("over"); err != nil || over == full {
		t.Errorf("digests %q and %q: %v", full, over, err)
	}
}

func TestUnsavedTextStandsInForFilesAndAddsThem(t *testing.T) {
	root := repotest.Write(t, files{"dags/a.py": "saved", "dags/c.py": "saved"})
	s := repotest.Open(t, root, repo.Options{Unsaved: map[string][]byte{"dags/a.py": []byte("edited"), "dags/b/new.py": []byte("new")}})
	check(t, "texts", []string{text(t, s, "dags/a.py"), text(t, s, "dags/b/new.py"), text(t, s, "dags/c.py")}, []string{"edited", "new", "saved"})
	entries, _ := s.List("dags")
	var names []string
	for _, e := range entries {
		names = append(names, fs.FormatDirEntry(e))
	}
	check(t, "listing", names, []string{"- a.py", "d b/", "- c.py"})
}

func TestModulesAreFoundAsPythonFindsThem(t *testing.T) {
	s := open(t, files{
		"dags/a.py": "", "dags/both.py": "", "dags/both/__init__.py": "", "dags/first.py": "", "plugins/first.py": "",
		"dags/space/inner.py": "", "dags/json.py": "", "src/pkg/__init__.py": "", "src/pkg/jobs.py": "",
	}, "dags")
	for module, want := range map[string][]string{
		"both":        {"dags/both/__init__.py"},
		"first":       {"dags/first.py"},
		"space.inner": {"dags/space/inner.py"},
		"pkg.jobs":    {"src/pkg/__init__.py", "src/pkg/jobs.py"},
		"json":        nil, // Airflow appends to sys.path
		"installed":   nil,
	} {
		m, _ := s.FindModule(module, s.Importer("dags/a.py"))
		check(t, module, m.Files, want)
	}
}

func TestImportsAreFollowedIntoFunctionsAndOtherRoots(t *testing.T) {
	root := repotest.Write(t, files{
		"dags/a.py":           "def load():\n    import limits\n    from pkg import jobs\n",
		"dags/unused.py":      "",
		"lib/limits.py":       "",
		"src/pkg/__init__.py": "",
		"src/pkg/jobs.py":     "from .sql import QUERY\n",
		"src/pkg/sql.py":      "import a\n",
	})
	s := repotest.Open(t, filepath.Join(root, "dags"), repo.Options{PythonPath: []string{filepath.Join(root, "lib")}})
	check(t, "files", s.WithImports([]string{"dags/a.py"}, s.Importer("dags/a.py")),
		[]string{"dags/a.py", "lib/limits.py", "src/pkg/__init__.py", "src/pkg/jobs.py", "src/pkg/sql.py"})
}

func TestTemplatesAreFoundAlongTheSearchPath(t *testing.T) {
	s := open(t, files{"dags/team/a.py": "", "dags/team/near.sql": "", "include/near.sql": "", "include/q.sql": "", "dags/sql/q.sql": ""}, "dags")
	for _, c := range []struct {
		searchPath, template, want string
		sure                       bool
	}{
		{"/opt/airflow/include", "near.sql", "dags/team/near.sql", true},
		{"/opt/airflow/include", "q.sql", "include/q.sql", false},
		{"/usr/local/airflow/dags/sql", "q.sql", "dags/sql/q.sql", false},
		{"/srv/anywhere/include", "q.sql", "include/q.sql", false},
		{"/opt/airflow/include", "absent.sql", "", false},
		{"", "q.sql", "", true},
	} {
		d := &dag.DAG{File: "team/a.py"}
		if c.searchPath != "" {
			d.Arguments = dag.Arguments{{Name: "template_searchpath", Value: dag.Value{Kind: dag.KindString, Text: c.searchPath}}}
		}
		if name, sure := s.FindTemplate(d, c.template); name != c.want || sure != c.sure {
			t.Errorf("%+v: got %q, sure %v", c, name, sure)
		}
	}
}

func TestARevisionIsShownAtTheWorkingTreesPaths(t *testing.T) {
	root := repotest.Write(t, files{"dags/a.py": "first", ".dagwright.yaml": "version: 1\nairflow: 2\n"})
	git := func(args ...string) {
		t.Helper()
		if out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", root, "-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "first")
	repotest.WriteIn(t, root, files{"dags/a.py": "edited", "dags/new.py": "", ".dagwright.yaml": "version: 1\nairflow: 3\n"})
	revision, after, err := repo.OpenRange(t.Context(), root, "HEAD")
	if err != nil || after != nil {
		t.Fatal(after, err)
	}
	defer revision.Close()
	old, current := repotest.Open(t, root, repo.Options{Revision: revision}), repotest.Open(t, root, repo.Options{})
	check(t, "texts", []string{text(t, old, "dags/a.py"), text(t, current, "dags/a.py")}, []string{"first", "edited"})
	check(t, "root", old.Root(), current.Root())
	check(t, "a later file", old.IsFile("dags/new.py"), false)
	if settings, err := revision.Settings(root, ""); err != nil || settings.Airflow != 2 {
		t.Errorf("settings: %+v, %v", settings, err)
	}
	if _, _, err := repo.OpenRange(t.Context(), root, "absent"); !errors.As(err, new(repo.RevisionError)) {
		t.Errorf("a revision that git lacks: %v", err)
	}
}

func TestIgnorePatternsMeanWhatTheyDoToGit(t *testing.T) {
	layout := files{
		".gitignore":      "# a.py\nbuild/\n/top.py\n*.log\n!keep.log\ndocs/*.md\n**/cache/*.py\n",
		"team/.gitignore": "/own.py\n!team.log\n",
	}
	for name := range strings.FieldsSeq(`a.py build/a.py build/keep.log team/build top.py team/top.py a.log keep.log team/a.log
		team/team.log docs/a.md docs/deep/a.md team/docs/a.md team/cache/a.py own.py team/own.py team/deep/own.py`) {
		layout[name] = ""
	}
	root := gittest.New(t, layout)
	kept, s := strings.Fields(gittest.Run(t, root, "ls-files")), repotest.Open(t, root, repo.Options{})
	check(t, "tracked", slices.Sorted(slices.Values(s.Tracked())), kept)
	for name := range layout {
		check(t, name+" is ignored", s.GitIgnores(filepath.Join(root, name)), !slices.Contains(kept, name))
	}
}
