package deploy

import (
	"strings"

	"dagwright/internal/git"
)

// A Project is what a new prefect.yaml says above its deployments.
type Project struct {
	Name   string
	Remote git.Remote
	// ImageFolder is where the project's Dockerfile puts the code, if it has one.
	ImageFolder string
}

type pullStep map[string]pullArguments

type pullArguments struct {
	ID         string `yaml:"id,omitempty"`
	Repository text   `yaml:"repository,omitempty"`
	Directory  string `yaml:"directory,omitempty"`
}

const (
	cloneStep     = "prefect.deployments.steps.git_clone"
	directoryStep = "prefect.deployments.steps.set_working_directory"

	cloneComment = "# Each run clones the default branch, so push before you run. To try another, add `branch:`. For a private\n" +
		"# repository, give the worker an SSH key, or add `access_token: \"{{ prefect.blocks.secret.NAME }}\"`.\n"
	imageComment = "# Workers load the code from the folder that you deploy from. For workers of the Dockerfile's image, use this:\n"
)

// head returns a prefect.yaml with no deployments.
func (p Project) head() (string, error) {
	name, err := dump(map[string]text{"name": text(p.Name)})
	if err != nil {
		return "", err
	}
	pull, err := p.pull()
	return "# Deploy with: prefect --no-prompt deploy --all\n" + name + pull + "\ndeployments: []\n", err
}

func (p Project) pull() (string, error) {
	switch {
	case p.Remote.URL != "":
		steps := []pullStep{{cloneStep: {ID: "clone", Repository: text(p.Remote.URL)}}}
		if p.Remote.Folder != "." {
			steps = append(steps, pullStep{directoryStep: {Directory: "{{ clone.directory }}/" + p.Remote.Folder}})
		}
		pull, err := dump(map[string][]pullStep{"pull": steps})
		return "\n" + cloneComment + pull, err
	case p.ImageFolder != "":
		// It is off, as it would stop every worker that is not in the image, and a first try has such a one.
		pull, err := dump(map[string][]pullStep{"pull": {{directoryStep: {Directory: p.ImageFolder}}}})
		return "\n" + imageComment + "# " + strings.ReplaceAll(strings.TrimSpace(pull), "\n", "\n# ") + "\n", err
	}
	return "", nil
}

// CodeStep says how workers get the code of a project whose prefect.yaml is new.
func (p Project) CodeStep() string {
	if p.Remote.URL != "" {
		return "Commit and push before the first run: the `pull` step of a new prefect.yaml has workers clone " + p.Remote.URL + "."
	}
	return "Without a `pull` step in prefect.yaml, workers load the code from this same folder. For a worker on another machine, add a git_clone step."
}
