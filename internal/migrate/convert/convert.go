// Package convert turns DAG files into a Prefect project that behaves as they did.
//
// It edits the source, and uses the reader's graphs to decide and to verify.
// A DAG whose tasks Prefect can schedule by itself becomes plain Prefect. Any other keeps its
// declarations, with Airflow's names replaced by those of the support package,
// and gains a flow that runs them. A task that has no translation runs its
// original code on Airflow's providers, through the bridge. What would need
// Airflow's server or database is a manual step, which fails when a run reaches it.
//
// Plan writes nothing; Project.Write does.
//
// # Limits
//
//   - Where a skip and a failure both reach an all_success task, Airflow goes by whichever comes first. Here the one with fewer
//     steps behind it counts, and the failure wins a tie. In a plain flow the failure always wins.
//   - A plain flow whose DAG had a moving start date also runs for earlier dates.
//   - Printing a context object, or the name of an operator or exception, gives the names of flowsteps.
//   - A file whose path is put together at run time is copied if a literal names it or its folder. Archives are not searched
//     for secrets.
//   - Objects that a file makes on import are made once for each run, and each try gets a copy, so tries that run together must
//     not share a socket.
package convert

import (
	"cmp"
	"context"
	"io/fs"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/git"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/migrate/prefect/pyproject"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/redact"
	"dagwright/internal/repo"
)

// A Project is everything that a conversion would write.
type Project struct {
	Flows []*Flow
	// Unread lists the files from which DAGs may be missing altogether.
	Unread []dag.Unknown
	// Files are by path in the output folder, without the four that are merged with earlier conversions':
	// prefect.yaml, MIGRATION.md, pyproject.toml and import_paths.py.
	Files    map[string]File
	Packages []string
	// Remote is where workers clone the project from. The caller may set it before Write.
	Remote git.Remote

	name        string // of what was converted
	path        string // of the same, absolute
	importRoots []string
	deployments []deploy.Deployment
	bridge      pyproject.Bridge // its Release is empty if no task is bridged
}

// A File is the content of one output file.
type File struct {
	Data []byte
	Mode fs.FileMode

	source  string // the absolute path of what it is made from; empty for the support package
	ignored bool   // by git, among the sources
}

// A Form is the style of a converted flow.
type Form string

// The forms.
const (
	FormPlain   Form = "plain"   // Prefect's own tasks and futures
	FormSupport Form = "support" // declared steps, run by the support package
)

// A Flow is what one DAG becomes.
type Flow struct {
	DAGID      string `json:"dag_id"`
	File       string `json:"file"`
	Entrypoint string `json:"entrypoint"`
	Form       Form   `json:"form"`
	// NotPlain says what kept it from the plain form. Once that is removed, there may be more.
	NotPlain []string      `json:"not_plain,omitempty"`
	Manual   []ManualStep  `json:"manual"`
	Bridged  []BridgedTask `json:"bridged"`
	Setup    []SetupStep   `json:"setup"`
	Tasks    []Task        `json:"-"`
	// These are the flow's needs, its tasks' included.
	Connections []string `json:"connections,omitempty"`
	Variables   []string `json:"variables,omitempty"`
	Packages    []string `json:"packages,omitempty"`

	DAG *dag.DAG `json:"-"`

	function   string
	airflow    catalog.Version
	reached    []*finding
	providers  []string // of the connections of its bridged tasks
	deployment deploy.Flow
}

// A Task says what became of one task.
type Task struct {
	ID       string
	Operator string
	// Step is the support class that stands for its class, and Tried how that was shown to work.
	// Both are empty if it has none.
	Step, Tried            string
	Manual                 bool
	Connections, Variables []string

	isLeftOut bool // an empty task that a plain flow does without
}

// A Blocker is a kind of reason for a manual step. The values are stable.
type Blocker string

// The blockers, each with what a ManualStep's Subject holds for it.
const (
	BlockOperator   Blocker = "operator"         // its class
	BlockArgument   Blocker = "argument"         // its name, after the class unless all operators share it
	BlockAPI        Blocker = "airflow-api"      // the function, class or attribute
	BlockContext    Blocker = "context"          // the key
	BlockIncomplete Blocker = "incomplete-graph" //
	BlockVersion    Blocker = "airflow-version"  //
	BlockSchedule   Blocker = "schedule"         //
	BlockFile       Blocker = "file"             // a template or module that is missing, or a file that holds a secret
	BlockDuplicate  Blocker = "duplicate-id"     //
)

// A ManualStep is something that a person must convert.
type ManualStep struct {
	TaskID  string  `json:"task_id"` // empty when it concerns the whole DAG
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Kind    Blocker `json:"kind"`
	Subject string  `json:"subject,omitempty"`
	Reason  string  `json:"reason"`
	Advice  string  `json:"advice"`
	Code    string  `json:"code,omitempty"` // the original line
}

// A SetupStep is work to do in Prefect, or on its workers, before the flow can run.
type SetupStep struct {
	Kind        string `json:"kind"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
	Command     string `json:"command,omitempty"`
}

// A converter holds one conversion while it is planned.
type converter struct {
	result           *reader.Result
	repo             *repo.Snapshot
	modules          map[string]*module
	prepared         map[string]func() *module // resolved, and not yet linked
	firstWithID      map[string]*dag.DAG
	order            []*module // as they were loaded
	imported         map[*syntax.Name]importedName
	data             map[string]*dataFile
	masker           *redact.Masker       // knows the secrets of all modules, which evaluated values and quoted lines may hold
	private          map[string]bool      // of each folder that was asked about, whether other users are kept out
	ignoredTexts     map[string]string    // of the loaded files that git ignores; nil until needed
	folders          map[string][]finding // those whose files are in data
	templates        map[string][]finding // by the template's text
	scriptsReadOwner bool                 // one of those in data does
	// onImport holds the calls that run while files are imported, by where they start.
	onImport map[dag.Place][]reader.Call
	stops    map[stopKey]*stop
	// supportNeeds are the packages that each module of the support package needs.
	supportNeeds map[string]map[string]bool
	// setOnSelf holds the attributes that some method of the repository sets on its object.
	setOnSelf map[string]bool
	// renamed has the new names of DAG files that would hide a module.
	renamed map[string]string
	// ownName is set if the repository's root is imported as a package of this name.
	ownName string
	// roots are the import roots in which a module was found, and anchors the
	// other folders that the project must hold, for paths to keep their meaning.
	roots, anchors []string
	top            string   // the folder of the repository that the output folder stands for
	onceLaidOut    []func() // edits that need top
}

// Plan converts what was read, in memory. The result must not be ShapeOnly, and its Repo must still be open.
// No value in secrets, such as one that the reader was given for a Variable, is written.
func Plan(ctx context.Context, result *reader.Result, secrets ...string) (*Project, error) {
	c := &converter{
		result: result, repo: result.Repo,
		modules: map[string]*module{}, prepared: map[string]func() *module{}, imported: map[*syntax.Name]importedName{},
		data: map[string]*dataFile{}, private: map[string]bool{}, folders: map[string][]finding{}, templates: map[string][]finding{},
		supportNeeds: map[string]map[string]bool{}, onImport: map[dag.Place][]reader.Call{}, setOnSelf: map[string]bool{}, renamed: map[string]string{},
		stops: map[stopKey]*stop{},
	}
	files := c.loadDAGFiles()
	c.inspectModules()
	c.masker = redact.New(append(c.secretValues(), secrets...)...)
	project := &Project{Flows: []*Flow{}, Unread: []dag.Unknown{}, Files: map[string]File{}, name: sourceName(result)}
	project.path = c.repo.OnDisk(cmp.Or(c.repo.Only, c.repo.Base))
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.judge(file)
		project.Flows = append(project.Flows, file.flows...)
	}
	for _, unknown := range result.Unknowns {
		if unknown.DAG == "" {
			project.Unread = append(project.Unread, unknown)
		}
	}
	return project, c.assemble(project, files)
}
