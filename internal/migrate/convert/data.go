package convert

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"dagwright/internal/dag"
	"dagwright/internal/prose"
	"dagwright/internal/python/syntax"
	"dagwright/internal/repo"
)

// A larger folder is data that the user must bring, not part of the code.
const mostFilesInFolder = 10_000

// A dataFile is a template, a configuration file or a script that the code uses.
type dataFile struct {
	File
	copied   bool
	findings []finding
}

// useData takes a file into the project, and returns what it needs and what blocks it.
func (c *converter) useData(name string) []finding {
	if d := c.data[name]; d != nil {
		return d.findings
	}
	d, shown := &dataFile{}, c.repo.Display(name)
	c.data[name] = d
	data, err := c.repo.Read(name)
	d.File = File{Data: data, Mode: c.copyMode(name), source: c.repo.OnDisk(name)}
	c.scriptsReadOwner = c.scriptsReadOwner || readsOwner(string(data))
	switch {
	case holdsKeys(name, d.Data):
		d.findings = []finding{needs(needKeyFile, shown)}
	case err != nil:
		d.findings = []finding{needs(needWorker, "the file "+shown+", which could not be copied")}
	case path.Ext(name) == ".py" && bytes.Contains(d.Data, []byte("airflow")):
		if c.modules[name] == nil {
			d.findings = []finding{needs(needWorker, "the script "+shown+", which mentions Airflow and was not copied")}
		}
	default:
		d.copied = true
		c.anchors = append(c.anchors, path.Dir(name))
		if text := string(d.Data); utf8.ValidString(text) {
			d.findings = c.scanTemplate(text)
		}
		if clean := masked(name, d.Data); clean != nil {
			d.Data = clean
			d.findings = append(d.findings, blocks(BlockFile, shown, shown+" held a secret, which is *** in the copy", "Have the code take it from a Secret block."))
		}
	}
	return d.findings
}

func isTemplateOrSetting(name string) bool {
	const endings = " .bash .cfg .conf .csv .hql .html .ini .j2 .jinja .jinja2 .json .sh .sql .tmpl .toml .tpl .txt .xml .yaml .yml "
	return prose.Among(strings.ToLower(path.Ext(name)), endings)
}

// useFolder takes a folder's templates, scripts and settings, and the files of any kind that the module names. It says which of
// them did not come whole. Which ones the code reads is not known, so what they need and what else would block them is left out.
func (c *converter) useFolder(m *module, folder string) []finding {
	key := m.name + "\x00" + folder
	if found, done := c.folders[key]; done {
		return found
	}
	var found []finding
	left := mostFilesInFolder
	names := c.settingsBelow(m, folder, &left)
	if left < 0 {
		names, found = nil, []finding{needs(needWorker, "the folder "+c.repo.Display(folder)+", which has too many files to copy")}
	}
	for _, name := range names {
		for _, f := range c.useData(name) {
			if f.need == needWorker || f.need == needKeyFile {
				found = append(found, f)
			} else if f.blocker == BlockFile {
				found = append(found, needs(needWorker, "the file "+f.subject+" if your code reads it, as a secret is *** in the copy"))
			}
		}
	}
	c.folders[key] = found
	return found
}

// namesEnding reports whether a string in the module ends as a file does, as f"{name}.gql" or "*.gql" would.
func (m *module) namesEnding(file string) bool {
	ending, text := path.Ext(file), m.Tree.File.Text
	return ending != "" && ending != ".py" && (strings.Contains(text, ending+`"`) || strings.Contains(text, ending+"'"))
}

func (c *converter) settingsBelow(m *module, folder string, left *int) (names []string) {
	entries, _ := c.repo.List(folder) // what cannot be listed holds nothing
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch *left--; {
		case *left < 0 || entry.Name()[0] == '.' || repo.IsToolFolder(entry.Name()) || c.repo.IsFile(name+"/pyvenv.cfg"):
		case c.repo.IsDir(name):
			names = append(names, c.settingsBelow(m, name, left)...)
		case c.repo.IsFile(name) && (isTemplateOrSetting(name) || m.namesEnding(name)):
			names = append(names, name)
		}
	}
	return names
}

// notePaths takes in the files that a string may name. A path is often put together
// from parts, so each word is tried in the folders where such paths start.
func (c *converter) notePaths(m *module, literal *syntax.Constant) {
	const longestCommand = 4000
	if len(literal.Str) > longestCommand {
		return
	}
	if m.pathStarts == nil {
		m.pathStarts = c.pathStartsOf(m)
	}
	for word := range strings.FieldsFuncSeq(literal.Str, endsWord) {
		word = strings.TrimPrefix(word, "file://")
		if name, mount := c.repo.Mounted(word); mount != nil {
			c.noteInstalledPath(m, literal, word, name)
			continue
		}
		// A word of prose, of which descriptions have many, names no file, and a folder only if it stands alone.
		alone := word == strings.TrimFunc(literal.Str, endsWord)
		if !alone && !strings.Contains(word, ".") {
			continue
		}
		relative := strings.Trim(word[strings.LastIndexByte(word, '}')+1:], "/")
		if strings.Trim(relative, "./") == "" {
			continue
		}
		for _, folder := range m.pathStarts {
			name := path.Join(folder, relative)
			if c.repo.IsFile(name) && path.Ext(name) != "" && (path.Ext(name) != ".py" || !alone || m.Taken("__file__")) {
				m.note(literal, c.useData(name)...)
			} else if c.repo.IsDir(name) && alone && (m.Taken("__file__") || strings.Contains(word, "/")) && m.buildsPath(literal) {
				m.note(literal, c.useFolder(m, name)...)
			} else {
				continue
			}
			c.anchors = append(c.anchors, folder)
			break
		}
	}
}

// pathStartsOf adds the folders above a module that knows its own place, since it may climb to any of them.
func (c *converter) pathStartsOf(m *module) []string {
	starts := []string{path.Dir(m.name)}
	for folder := starts[0]; m.Taken("__file__") && folder != "." && folder != c.repo.DAGs; {
		folder = path.Dir(folder)
		starts = append(starts, folder)
	}
	return slices.Compact(append(starts, c.repo.DAGs, c.repo.Home()))
}

func endsWord(r rune) bool { return r <= ' ' || r == '"' || r == '\'' || r == ';' || r == '=' }

// buildsPath reports whether a literal stands where a part of a path would, and not as an id, a tag or a key.
func (m *module) buildsPath(literal *syntax.Constant) bool {
	switch parent := m.Parent(literal).(type) {
	case *syntax.BinOp, *syntax.JoinedStr:
		return true
	case *syntax.Call:
		return slices.Contains([]string{"join", "joinpath", "Path", "listdir", "glob", "walk", "scandir", "FileSystemLoader"}, syntax.LastName(parent.Func))
	}
	return strings.Contains(literal.Str, "/")
}

// noteInstalledPath points a path such as /opt/airflow/dags/x.sql at the project's copy, where it can.
func (c *converter) noteInstalledPath(m *module, literal *syntax.Constant, spelled, name string) {
	_, inFString := m.Parent(literal).(*syntax.JoinedStr)
	isFile, isDir := c.repo.IsFile(name), c.repo.IsDir(name)
	if (!isFile && !isDir) || inFString || literal.Str != spelled || !c.isOwnPath(m, literal) {
		m.note(literal, needs(needWorker, "the path "+strings.Join(strings.SplitN(spelled, "/", 6)[:min(5, strings.Count(spelled, "/")+1)], "/")))
		return
	}
	if isFile {
		m.note(literal, c.useData(name)...)
	} else {
		m.note(literal, c.useFolder(m, name)...)
	}
	c.anchors = append(c.anchors, path.Dir(name))
	helper, moved := m.spellSupport("files.project_path"), installedPath{literal, name}
	m.installedPaths = append(m.installedPaths, moved)
	c.onceLaidOut = append(c.onceLaidOut, func() { m.Replace(literal.Span, helper+"("+quote(c.pathInProject(moved))+")") })
}

// An installedPath is a literal path on Airflow's machines, and the name in the repository that it stands for.
type installedPath struct {
	*syntax.Constant
	name string
}

func (c *converter) pathInProject(p installedPath) string {
	return c.output(p.name) + p.Str[len(strings.TrimRight(p.Str, "/")):]
}

// isOwnPath reports whether a literal is a path for this process, and not for a container or another machine.
func (c *converter) isOwnPath(m *module, literal *syntax.Constant) bool {
	return !slices.ContainsFunc(m.declared, func(call syntax.Span) bool { return call.Contains(literal.Span) })
}

// useTemplate finds a template file as Airflow would, and takes in it and those that it includes.
func (c *converter) useTemplate(d *dag.DAG, template string, seen map[string]bool) []finding {
	if seen[template] {
		return nil
	}
	seen[template] = true
	if name, _ := c.repo.FindTemplate(d, template); name != "" {
		found := slices.Clone(c.useData(name))
		found = append(found, c.useRendered(d, template, string(c.data[name].Data), seen)...)
		return found
	}
	return []finding{blocks(BlockFile, "template", notFound(template), "Put it beside the flow's file, or in a folder of template_searchpath.")}
}

func notFound(template string) string { return "the template file " + template + " was not found" }
