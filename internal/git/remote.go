package git

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Remote says where a clone of a folder can be had.
type Remote struct {
	URL string // with no credentials
	// Folder is the path from the top of the clone, with forward slashes.
	Folder string
}

// RemoteOf returns the remote of the repository that holds a folder, which need not exist yet: origin, or the only one.
// It is zero if there is none, or if git ignores the folder.
func RemoteOf(ctx context.Context, folder string) Remote {
	existing, rest := folder, "."
	for _, err := os.Stat(existing); err != nil && filepath.Dir(existing) != existing; _, err = os.Stat(existing) {
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	existing, _ = realPath(existing)
	r := &Repository{Root: workingTree(existing, map[string]string{})}
	inside, err := filepath.Rel(r.Root, filepath.Join(existing, rest))
	if r.Root == "" || err != nil {
		return Remote{}
	}
	inside = filepath.ToSlash(inside)
	listed, _ := r.Output(ctx, "remote") // without git there are none
	names := strings.Fields(string(listed))
	if slices.Contains(names, "origin") {
		names = []string{"origin"}
	}
	if len(names) != 1 {
		return Remote{}
	}
	if _, err := r.Output(ctx, "check-ignore", "--quiet", "./"+inside+"/"); err == nil && inside != "." {
		return Remote{}
	}
	// Unlike `git remote get-url`, this applies no insteadOf, which is where tokens are often kept.
	address, _ := r.line(ctx, "config", "--get", "remote."+names[0]+".url")
	if address = withoutCredentials(address); address == "" {
		return Remote{}
	}
	return Remote{address, inside}
}

// withoutCredentials returns "" for an address in a form that is not known to be free of them.
func withoutCredentials(address string) string {
	if isShortSSH, _ := regexp.MatchString(`^([\w.-]+@)?[\w.-]+:[\w./~-]+$`, address); filepath.IsAbs(address) || isShortSSH && !strings.Contains(address, "://") {
		return address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme == "" || parsed.Opaque != "" || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
		return ""
	}
	clean := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}
	if parsed.Scheme == "ssh" && parsed.User != nil {
		clean.User = url.User(parsed.User.Username()) // Over HTTP, the user may be a token.
	}
	return clean.String()
}
