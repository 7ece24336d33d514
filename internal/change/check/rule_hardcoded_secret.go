package check

import (
	"path"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/hardcoded"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

func hardcodedSecret() *Rule {
	return &Rule{
		Name: "hardcoded-secret", Severity: Warning, strictly: Error,
		Summary: "A password, token or key is written in the code, also inside a URL, header or command. The default of a look-up is only a note.",
		Why:     "Everyone who can read the repository, or the Code tab in Airflow, has it.",
		Fix:     "Replace the secret, since it stays in the history. Keep the new one in a connection or a secrets backend, and look it up in the task.",
		find: func(p *pass) {
			files := slices.Clone(p.modules())
			for i, f := range files {
				if isTest(f.File) && !slices.ContainsFunc(p.DAGs, func(d *dag.DAG) bool { return d.File == f.dagFile }) {
					files[i].site = f.atMost(Note) // where secrets are made up
				}
			}
			p.inEachFile(files, findHardcodedSecrets)
		},
	}
}

func findHardcodedSecrets(p *pass, f codeFile) {
	for _, s := range p.secretsIn(f.tree) {
		if s.Confidence < hardcoded.Likely {
			continue
		}
		span, message := s.Whole.Range(), "a secret is written out in this string"
		if s.Name != "" {
			message = "a secret is written out as " + s.Name
		} else if strings.Contains(f.tree.File.Slice(span), "\n") {
			span = s.Span
		}
		at := f.at(span)
		if isFallback(f.tree, s.Whole) {
			at = at.atMost(Note)
		}
		p.report(at, "%s", message)
	}
}

// isFallback reports the default of getenv() or get(), which is mostly a stand-in for development.
func isFallback(tree *syntax.Module, n syntax.Node) bool {
	names := resolve.Of(tree)
	parent := names.Parent(n)
	if _, isKeyword := parent.(*syntax.Keyword); isKeyword {
		parent = names.Parent(parent)
	}
	call, ok := parent.(*syntax.Call)
	if !ok {
		return false
	}
	callee := names.Qualified(call.Func)
	return callee == "os.getenv" || callee == "os.environ.get" || strings.HasSuffix(callee, ".Variable.get")
}

// isTest goes by the names that pytest collects.
func isTest(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || name == "conftest.py"
}

func (p *pass) secretsIn(tree *syntax.Module) []hardcoded.Secret {
	return perTree(p, "secrets", tree, func() []hardcoded.Secret { return hardcoded.Find(tree) })
}
