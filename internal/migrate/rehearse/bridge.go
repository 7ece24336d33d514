package rehearse

import (
	"context"
	"fmt"
	"io/fs"
	"path"

	"dagwright/internal/catalog"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

const originals = "bridge/original"

// bridgeHelpers stands for what the originals import from the bridge, which asks the flow's process.
const bridgeHelpers = `import os
from airflow.models import Variable
def secret(name): return Variable.get(name)
def project_path(relative): return os.path.join(os.path.dirname(__file__), relative)
`

// readOriginal reads the file as bridged tasks run it.
func (p *pipelines) readOriginal(ctx context.Context, airflow catalog.Version) error {
	if p.original != nil {
		return nil
	}
	options := repo.Options{Root: flow.ProjectRoot, Unsaved: map[string][]byte{path.Join(originals, "flowbridge.py"): []byte(bridgeHelpers)}}
	for _, folder := range append(importFolders(p.request.Project), ".") {
		options.PythonPath = append(options.PythonPath, path.Join(originals, folder))
	}
	files, err := repo.OpenFS(p.request.Project, path.Join(originals, p.file), options)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", originals, err)
	}
	reading := p.request.Reading
	reading.Airflow = airflow
	if p.original, err = reader.Read(ctx, files, reading); err != nil {
		files.Close()
	}
	return err
}

// importFolders lists those that the project's import_paths.py names. Most projects have none.
func importFolders(project fs.FS) (folders []string) {
	data, _ := fs.ReadFile(project, "import_paths.py")
	if tree, err := syntax.ParseBytes("import_paths.py", data); err == nil {
		for _, statement := range tree.Body {
			if assign, ok := statement.(*syntax.Assign); ok && syntax.LastName(assign.Targets[0]) == "FOLDERS" {
				folders = stringsIn(assign.Value)
			}
		}
	}
	return folders
}
