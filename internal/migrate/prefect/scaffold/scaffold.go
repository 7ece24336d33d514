// Package scaffold lays out a Prefect project that installs, passes its test
// and deploys as it stands. Its flows are placeholders for the user to fill in.
package scaffold

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"dagwright/internal/git"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/migrate/prefect/pyproject"
	"dagwright/internal/prose"
	"dagwright/internal/source"
)

//go:embed templates
var templates embed.FS

// Options describe the project.
type Options struct {
	Name      string
	Workspace string
	// Flows get a placeholder and a deployment each. Without any, there is one,
	// named after the project.
	Flows         []string
	Schedule      any
	Timezone      string
	Docker        bool
	GitHubActions bool
	Remote        git.Remote
}

// Project is a checked plan of files.
type Project struct {
	Package     string
	Workspace   string
	Flows       []Flow
	Docker      bool
	Deploy      deploy.Project
	Deployments []deploy.Deployment

	files []file
}

// Flow is a placeholder flow.
type Flow struct{ Name, Function, File string }

// A file is a template with its blanks filled. These are not text/template, whose
// reflection would keep the linker from pruning any method of the binary.
type file struct {
	name, template string
	blanks         []string // each, then its text
}

// ImageFolder is the Dockerfile's WORKDIR.
const ImageFolder = "/home/prefect/app"

const dockerSection = "\n## Docker\n\n`docker compose up --build` starts a server at <http://127.0.0.1:4200>, deploys the flows and runs a worker.\n"

// Plan checks the options, so that bad ones leave nothing on disk.
func Plan(o Options) (*Project, error) {
	p := &Project{Package: packageName(o.Name), Workspace: o.Workspace, Docker: o.Docker}
	if p.Workspace == "" {
		p.Workspace = "default"
	}
	if err := checkFolderName("workspace", p.Workspace); err != nil {
		return nil, err
	}
	if len(o.Flows) == 0 {
		o.Flows = []string{strings.ReplaceAll(p.Package, "-", "_")}
	}
	p.add("README.md", ".gitignore", "tests/conftest.py", "tests/test_deployments.py")
	var flows []deploy.Flow
	for _, name := range o.Flows {
		if err := checkFolderName("flow name", name); err != nil {
			return nil, err
		}
		f := Flow{Name: name, Function: functionName(name), File: path.Join("deployments", p.Workspace, name, "flow.py")}
		p.Flows = append(p.Flows, f)
		p.files = append(p.files, file{f.File, "flow.py", []string{"<%name%>", strconv.Quote(f.Name), "<%function%>", f.Function}})
		flows = append(flows, deploy.Flow{FlowName: name, Entrypoint: f.File + ":" + f.Function, Schedule: o.Schedule, Timezone: o.Timezone})
	}
	p.Deploy = deploy.Project{Name: p.Package, Remote: o.Remote}
	if o.Docker {
		p.Deploy.ImageFolder = ImageFolder
		p.add("Dockerfile", ".dockerignore", "docker-compose.yml")
	}
	if o.GitHubActions {
		p.add(".github/workflows/test.yml")
	}
	var err error
	p.Deployments, err = deploy.Build(flows)
	return p, err
}

// Starter returns, by path, what a project of converted flows shares with a scaffold: its image, its CI and its test.
// bridge is the folder of a second environment for the image, or "".
func Starter(bridge string) map[string][]byte {
	install := ""
	if bridge != "" {
		install = "RUN uv sync --project " + bridge + " --no-cache\n" +
			"# A run that clones the code has no environment beside it.\n" +
			"ENV FLOWSTEPS_AIRFLOW_PYTHON=" + path.Join(ImageFolder, bridge, ".venv/bin/python") + "\n"
	}
	files := map[string][]byte{}
	for _, name := range []string{".dockerignore", ".github/workflows/test.yml", ".gitignore", "Dockerfile", "tests/test_deployments.py"} {
		files[name] = fileNamed(name, "<%bridge%>", install).content()
	}
	return files
}

func fileNamed(name string, blanks ...string) file {
	return file{name, strings.TrimPrefix(path.Base(name), "."), blanks}
}

func (f file) content() []byte {
	template, _ := templates.ReadFile("templates/" + f.template + ".tmpl") // embedded, so it cannot fail
	return []byte(strings.NewReplacer(f.blanks...).Replace(string(template)))
}

func (p *Project) add(names ...string) {
	docker := ""
	if p.Docker {
		docker = dockerSection
	}
	blanks := []string{"<%package%>", p.Package, "<%workspace%>", p.Workspace, "<%docker%>", docker, "<%bridge%>", ""}
	for _, name := range names {
		p.files = append(p.files, fileNamed(name, blanks...))
	}
}

// Write returns the files that now hold generated content, and the folders
// that it made for them.
func (p *Project) Write(out *source.Output) (files, folders []string, err error) {
	files, folders = []string{}, []string{}
	if written, _ := pyproject.Write(out, pyproject.Project{Name: p.Package, IsNamed: true}); written {
		files = append(files, pyproject.FileName)
	}
	for _, f := range p.files {
		var missing []string
		for dir := path.Dir(f.name); !out.Exists(dir); dir = path.Dir(dir) {
			missing = append(missing, dir)
		}
		if out.Put(f.name, f.content()) {
			files, folders = append(files, f.name), append(folders, missing...)
		}
	}
	written, err := p.writeDeployments(out)
	if written {
		files = append(files, deploy.FileName)
	}
	slices.Sort(files)
	slices.Sort(folders)
	return files, slices.Compact(folders), err
}

// writeDeployments adds to a prefect.yaml only if an earlier scaffold wrote all
// of it: placeholders have no place among the user's real deployments.
func (p *Project) writeDeployments(out *source.Output) (bool, error) {
	current, err := out.Read(deploy.FileName)
	var content []byte
	switch {
	case err == nil && (current == nil || out.Unedited(deploy.FileName, current)):
		content, _, err = deploy.Merge(out, current, p.Deploy, p.Deployments)
	default:
		content, err = deploy.Render(p.Deploy, p.Deployments)
	}
	if err != nil {
		return false, err
	}
	return out.Put(deploy.FileName, content), nil
}

// checkFolderName allows what Airflow allows in a DAG id, and spaces.
func checkFolderName(what, name string) error {
	odd := strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-. ", r)
	})
	if odd || name == "" || name != strings.Trim(name, ". ") || len(name) > 250 {
		return fmt.Errorf("%s %q becomes a folder: use up to 250 letters, digits, _ and -, with dots and spaces only inside", what, name)
	}
	return nil
}

func packageName(name string) string {
	// A project cannot have the name of something that it depends on.
	if name = pyproject.Name(name); slices.Contains([]string{"", "prefect", "pytest", "pyyaml"}, name) {
		return pyproject.Name(name + "-flows")
	}
	return name
}

func functionName(flow string) string {
	name := strings.ToLower(strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(flow))
	const reserved = " and as assert async await break class continue def del elif else except finally for from global" +
		" if import in is lambda nonlocal not or pass raise return try while with yield flow get_run_logger "
	if unicode.IsDigit([]rune(name)[0]) || prose.Among(name, reserved) {
		return "run_" + name
	}
	return name
}
