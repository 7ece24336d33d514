package repo_test

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"dagwright/internal/repo"
)

func traced(t *testing.T, texts files) (*repo.Snapshot, fstest.MapFS) {
	disk := fstest.MapFS{}
	for name, text := range texts {
		disk[name] = &fstest.MapFile{Data: []byte(text)}
	}
	s, err := repo.OpenFS(disk, "dags", repo.Options{Root: "/project", Traced: true})
	if err != nil {
		t.Fatal(err)
	}
	return s, disk
}

func TestAnswersChangeWithWhatWasAsked(t *testing.T) {
	before := files{"dags/a.py": "", "dags/unused.py": "", "dags/sql/q.sql": "", "requirements.txt": "gusty==1.0", "tools/x.txt": ""}
	ask := func(s *repo.Snapshot) {
		_, _ = s.Parse("dags/a.py")
		_, _ = s.List("dags/sql")
		s.FindModule("absent", s.Importer("dags/a.py"))
		s.Release("gusty")
		s.MayComeLater("dags/settings.py")
	}
	first, _ := traced(t, before)
	ask(first.Fork())
	view := first.Fork() // all its answers are remembered ones
	ask(view)
	for name, matters := range map[string]bool{
		"dags/a.py": true, "dags/sql/new.sql": true, "dags/absent.py": true, "tools/absent.py": true, "requirements.txt": true,
		"dags/requirements.txt": true, ".gitignore": true, "dags/unused.py": false, "dags/new.py": false, "dags/sql/q.sql": false,
	} {
		after := maps.Clone(before)
		after[name] = "changed = 1"
		second, _ := traced(t, after)
		differs := slices.ContainsFunc(slices.Collect(view.Questions), func(q repo.Question) bool { return first.Answer(q) != second.Answer(q) })
		check(t, name, differs, matters)
	}
}

func TestAFileThatChangesWhileInUseHasNoAnswer(t *testing.T) {
	s, disk := traced(t, files{"dags/a.py": "one"})
	view := s.Fork()
	_, _ = view.Read("dags/a.py")
	disk["dags/a.py"].Data = []byte("two")
	_, _ = s.Fork().Read("dags/a.py")
	isUnsettled := func(q repo.Question) bool { return s.Answer(q) == repo.Unsettled }
	check(t, "unsettled", slices.ContainsFunc(slices.Collect(view.Questions), isUnsettled), true)
}
