package git_test

import (
	"path/filepath"
	"testing"

	"dagwright/internal/git"
	"dagwright/internal/git/gittest"
)

func TestARemoteHasNoCredentials(t *testing.T) {
	root := gittest.New(t, map[string]string{".gitignore": "build/\n"})
	flows := filepath.Join(root, "new", "flows")
	if got := git.RemoteOf(t.Context(), flows); got != (git.Remote{}) {
		t.Errorf("with no remote: %v", got)
	}
	gittest.Run(t, root, "config", "url.https://token@example.test/.insteadOf", "https://example.test/")
	for given, want := range map[string]string{
		"https://example.test/a/b.git":               "https://example.test/a/b.git",
		"https://token@example.test/a/b.git":         "https://example.test/a/b.git",
		"https://ann:p@ss@example.test:8443/b?t=1":   "https://example.test:8443/b",
		"ssh://git:password@example.test:2222/a.git": "ssh://git@example.test:2222/a.git",
		"git@example.test:a/b.git":                   "git@example.test:a/b.git",
		"https://ann:12/ss@example.test/b":           "",
		"ann:password@example.test:a/b.git":          "",
		"helper::https://ann:password@example.test":  "",
		"../beside.git":                              "",
	} {
		gittest.Run(t, root, "config", "remote.upstream.url", given)
		if got := git.RemoteOf(t.Context(), flows); got.URL != want || want != "" && got.Folder != "new/flows" {
			t.Errorf("%s gives %v, want %s", given, got, want)
		}
	}
	gittest.Run(t, root, "config", "remote.origin.url", "https://example.test/own.git")
	if got := git.RemoteOf(t.Context(), root); got != (git.Remote{URL: "https://example.test/own.git", Folder: "."}) {
		t.Errorf("of two remotes: %v", got)
	}
	if got := git.RemoteOf(t.Context(), filepath.Join(root, "build")); got != (git.Remote{}) {
		t.Errorf("no clone has an ignored folder: %v", got)
	}
}
