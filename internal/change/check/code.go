package check

import (
	"cmp"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
	"dagwright/internal/taskcode"
)

// This file has what the rules that read Python as text share.

// A codeFile is a module of the user's, with a way to it from a DAG file.
type codeFile struct {
	site
	tree *syntax.Module
	// late is set if only functions import it, so that it was not evaluated.
	late bool
}

func (f codeFile) at(n syntax.Node) site {
	at := f.site
	at.Place = placeIn(f.File, f.tree, n.Range())
	return at
}

// perTree works something out from one file's text alone, once for all passes.
func perTree[T any](p *pass, what string, tree *syntax.Module, compute func() T) T {
	type key struct {
		what string
		tree *syntax.Module
	}
	return repo.Once(p.Repo.Files, key{what, tree}, compute)
}

// alone returns a pass that knows no more of a DAG file than where it imports from. What that
// works out can be shared, and all that it asks of the files is traced afresh.
func (p *pass) alone(dagFile string) *pass {
	bare := &reader.Result{Repo: p.Repo, Given: p.Given, Readings: []*reader.Reading{{File: dagFile, Importer: p.code.Importer(dagFile)}}}
	alone := newPass(bare, everything(), Request{Config: p.config})
	alone.rule = p.rule
	return alone
}

// inEachFile applies the part of a rule that looks at one file's text alone. It runs once for all the DAG files that use that file.
func (p *pass) inEachFile(files []codeFile, find func(*pass, codeFile)) {
	for _, f := range files {
		for _, made := range perTree(p, p.rule.Name, f.tree, func() []*found {
			alone := p.alone(f.dagFile)
			find(alone, codeFile{site: site{Place: f.Place}, tree: f.tree})
			return alone.found
		}) {
			at := f.atMost(cmp.Or(made.at.limit, Error))
			at.Place = made.at.Place
			p.report(at, "%s", made.message).fixes = made.fixes
		}
	}
}

// findModules lists each file that was evaluated, with a way to it from a DAG file that was asked about, if there is one.
func (p *pass) findModules() (files []codeFile) {
	index := map[string]int{}
	add := func(file, dagFile string, by *reader.Import) {
		i, known := index[file]
		if known && p.covers(files[i].dagFile) || p.Module(file) == nil {
			return
		} else if !known {
			i, index[file], files = len(files), len(files), append(files, codeFile{})
		}
		files[i] = codeFile{site: site{Place: dag.Place{File: file}, dagFile: dagFile}, tree: p.Module(file)}
		if by != nil {
			files[i].route = append(slices.Clip(by.Route), by.Place)
		}
	}
	for _, reading := range p.Readings {
		add(reading.File, reading.File, nil)
	}
	for _, reading := range p.Readings {
		for i := range reading.Imports {
			add(reading.Imports[i].File, reading.File, &reading.Imports[i])
		}
	}
	return files
}

// findCodeFiles lists the modules that were evaluated, and then those that their functions import.
func (p *pass) findCodeFiles() []codeFile {
	files, listed := slices.Clone(p.modules()), map[string]bool{}
	for _, f := range files {
		listed[f.File] = true
	}
	for i := 0; i < len(files); i++ {
		f := files[i]
		for _, statement := range p.Repo.Imports(p.Repo.Name(f.File), p.code.Importer(f.dagFile)) {
			if !statement.InFunction && !f.late {
				continue
			}
			for _, name := range statement.Files {
				if file := p.Repo.Display(name); !listed[file] && p.tree(file) != nil {
					route := append(slices.Clone(f.route), f.at(statement).Place)
					files, listed[file] = append(files, codeFile{site{Place: dag.Place{File: file}, dagFile: f.dagFile, route: route}, p.tree(file), true}), true
				}
			}
		}
	}
	return slices.DeleteFunc(files, func(f codeFile) bool { return !p.covers(f.File) && !p.covers(f.dagFile) })
}

// isHandled reports whether a node is in the body of a try that names one of these exceptions.
func isHandled(names *resolve.Module, n syntax.Node, exceptions ...string) (handled bool) {
	for try, ok := resolve.Enclosing[*syntax.Try](names, n); ok && !handled; try, ok = resolve.Enclosing[*syntax.Try](names, names.Parent(try)) {
		if n.Range().End > try.Body[len(try.Body)-1].Range().End {
			continue
		}
		for _, handler := range try.Handlers {
			handled = handled || handler.Type == nil && slices.Contains(exceptions, "Exception")
			syntax.Inspect(handler.Type, func(part syntax.Node) bool {
				handled = handled || slices.Contains(exceptions, syntax.LastName(part))
				return true
			})
		}
	}
	return handled
}

// isConditional reports whether a node may not run, or may fail unnoticed, when its function runs.
func isConditional(b *taskcode.Body, n syntax.Node) bool {
	for n = b.Names().Parent(n); n != nil && n != b.Node; n = b.Names().Parent(n) {
		switch n.(type) {
		case *syntax.If, *syntax.IfExp, *syntax.BoolOp, *syntax.Try, *syntax.Match, *syntax.FunctionDef, *syntax.Lambda:
			return true
		}
	}
	return false
}

// inTask returns the site of a node of a file. It is only probable unless a task certainly runs the function around it.
func (p *pass) inTask(f codeFile, n syntax.Node) site {
	for _, r := range p.code.Reached() {
		if r.File == f.File && r.Node.Range().Contains(n.Range()) {
			return reachedFrom(r.Task, r.Place(n)).probable(isInUnusedFunction(r.Body, n))
		}
	}
	return f.at(n).atMost(Warning)
}

// isInUnusedFunction reports whether a node is in a nested function that nothing names.
func isInUnusedFunction(b *taskcode.Body, n syntax.Node) bool {
	for ; n != nil && n != b.Node; n = b.Names().Parent(n) {
		if def, ok := n.(*syntax.FunctionDef); ok && def.Decorators == nil {
			if variable := b.Names().Binding(def); variable != nil && len(variable.Uses) == 0 {
				return true
			}
		}
	}
	return false
}
