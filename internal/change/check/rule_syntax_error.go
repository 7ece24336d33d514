package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

func syntaxError() *Rule {
	return &Rule{
		Name: "syntax-error", Severity: Error,
		Summary: "A DAG file, or a module that it imports, is not valid Python, or is too new for the Python in use.",
		Why:     "Airflow cannot load the file, so its DAGs stop being scheduled.",
		Fix:     "Fix the syntax. Nothing else in the file can be checked until then.",
		find: func(p *pass) {
			reportFaults(reader.FaultSyntax)(p)
			p.findNewerSyntax()
		},
	}
}

func (p *pass) findNewerSyntax() {
	const newestChecked = 12
	minor, assumption := p.config.python, ""
	if minor == 0 {
		minor, assumption = repo.Once(p.Repo.Files, "Python of the image", p.pythonOfImage), "Airflow runs on the image that the repository names"
	}
	if minor == 0 || minor >= newestChecked {
		return
	}
	p.inEachFile(p.codeFiles(), func(p *pass, f codeFile) {
		syntax.Inspect(f.tree, func(n syntax.Node) bool {
			if what, since := newerSyntax(f.tree, n); since > minor {
				p.report(f.at(n).assuming(assumption), "%s needs Python 3.%d, and this is 3.%d", what, since, minor)
			}
			return !isString(n) // the specification of a format looks like an f-string
		})
	})
}

// pythonOfImage returns the minor release in the tag of Airflow's image, or 0 if there is none or several.
func (p *pass) pythonOfImage() int {
	var minors []string
	for texts := range p.Repo.Requirements() {
		if all := strings.Join(texts, "\n"); strings.Contains(all, "-python3.") {
			for _, match := range regexp.MustCompile(`(?m)^[^#\n]*apache/airflow:\S*-python3\.(\d+)`).FindAllStringSubmatch(all, -1) {
				minors = append(minors, match[1])
			}
			break
		}
	}
	if minors = slices.Compact(minors); len(minors) != 1 {
		return 0
	}
	minor, _ := strconv.Atoi(minors[0]) // it is digits
	return minor
}

// newerSyntax names a node's syntax and the minor release that brought it, if that is later than 3.9.
func newerSyntax(tree *syntax.Module, n syntax.Node) (what string, since int) {
	switch n := n.(type) {
	case *syntax.Match:
		return "match", 10
	case *syntax.Try:
		if n.Star {
			return "except*", 11
		}
	case *syntax.TypeAlias, *syntax.TypeParam:
		return "this syntax for types", 12
	case *syntax.JoinedStr:
		// Before 3.12 an f-string ended at its first closing quote, which is how piecesOf reads it.
		pieces := piecesOf(tree, n)
		for _, part := range n.Values {
			field, isField := part.(*syntax.FormattedValue)
			if !isField || !strings.ContainsAny(tree.File.Slice(field.Value.Range()), `"'\`) {
				continue
			}
			inOnePiece := slices.ContainsFunc(pieces, func(p piece) bool { return p.Contains(field.Value.Range()) })
			if !inOnePiece || strings.Contains(tree.File.Slice(field.Value.Range()), `\`) {
				return "an f-string with its own quotes or a backslash in a field", 12
			}
		}
	}
	return "", 0
}
