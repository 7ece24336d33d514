package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

func missingFString() *Rule {
	return &Rule{
		Name: "missing-f-string", Severity: Warning,
		Summary: "A string has a variable's name in braces, but no f before it, and nothing is seen to format it.",
		Why:     "The braces and the name go into the command, path or message, in place of the value.",
		Fix:     "Put an f before the string, and double any braces that are meant for Jinja.",
		find:    findMissingFStrings,
	}
}

// A field in single braces: a name, perhaps with attributes, keys or a call.
var formatField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[{$\\%]?\{([A-Za-z_]\w*)[\w.\[\]'"()]*\}`)
})

// opensAField spares most strings, and templates, the regular expression.
func opensAField(text string) bool {
	for found := true; found; {
		if _, text, found = strings.Cut(text, "{"); text != "" && (text[0] == '_' || isAlphanumeric(text[0])) {
			return true
		}
	}
	return false
}

// An unformatted string has a field that nothing in its own file fills in.
type unformatted struct {
	piece
	field string
	// isKept is set if it is stored or returned, so that any file that fills in such a field may get it.
	isKept bool
}

func findMissingFStrings(p *pass) {
	for _, f := range p.codeFiles() {
		for _, s := range perTree(p, p.rule.Name, f.tree, func() []unformatted { return unformattedIn(f.tree) }) {
			at := f.at(s.Span)
			at.suspicion = p.suspicion(at.Place, "")
			fills := func(other codeFile) bool {
				return perTree(p, "fills in "+s.field, other.tree, func() bool { return fillsIn(other.tree.File.Text, s.field) })
			}
			if s.isKept && slices.ContainsFunc(p.codeFiles(), fills) {
				p.clear(at.Place, "")
				continue
			}
			found := p.report(at, "{%s} stays as it is written, as this is no f-string", s.field)
			if start := (syntax.Span{Start: s.Start, End: s.Start}); !strings.Contains(s.text, "{{") && s.prefix == "" {
				found.suggest("Make it an f-string", func(e *editor) { e.replace(f.File, start, "f") })
			}
		}
	}
}

func unformattedIn(tree *syntax.Module) (all []unformatted) {
	if resolve.Of(tree).Top.Variables["pytest"] != nil { // its plugins fill in the names of fixtures
		return nil
	}
	syntax.Walk(tree, func(n syntax.Node, ancestors []syntax.Node) bool {
		if !isString(n) {
			return true
		} else if !opensAField(tree.File.Slice(n.Range())) {
			return false
		}
		for _, piece := range piecesOf(tree, n) {
			if strings.ContainsAny(piece.prefix, "fFrR") {
				continue
			}
			if field := variableInBraces(tree, piece, ancestors); field != "" {
				if isPattern, isKept := useOfString(ancestors, field); !isPattern && (!isKept || !formats(tree.File.Text)) {
					all = append(all, unformatted{piece, field, isKept})
				}
			}
		}
		return false
	})
	return all
}

// variableInBraces returns the first field of a string, if all its fields are variables that have a value there; or "".
func variableInBraces(tree *syntax.Module, literal piece, ancestors []syntax.Node) (first string) {
	for _, field := range formatField().FindAllStringSubmatch(literal.text, -1) {
		if field[0][0] != '{' || field[0][1] == '{' {
			continue // the shell's, or Jinja's
		}
		names := resolve.Of(tree)
		scope := names.Top
		for _, n := range ancestors {
			if inner := names.Scope(n); inner != nil {
				scope = inner
			}
		}
		variable := scope.Lookup(field[1])
		if variable == nil || variable.Scope == scope && variable.Binders[0].End() > literal.Start {
			return ""
		} else if first == "" {
			first = field[1]
		}
	}
	return first
}

// useOfString tells a string that is documentation or is filled in on the spot, and one that is kept for other code.
func useOfString(ancestors []syntax.Node, field string) (isPattern, isKept bool) {
	for i, n := range slices.Backward(ancestors) {
		switch n := n.(type) {
		case *syntax.Attribute, *syntax.Compare, *syntax.Arg:
			return true, false
		case *syntax.Call:
			if slices.Contains([]string{"replace", "split", "sub"}, syntax.LastName(n.Func)) || n.Argument(-1, field) != nil {
				return true, false
			}
		case *syntax.FunctionDef: // in a decorator
			return true, false
		case syntax.Stmt:
			_, isRaised := n.(*syntax.Raise)
			_, isBare := n.(*syntax.ExprStmt)
			return isBare && i == len(ancestors)-1, !isRaised && (!isBare || i != len(ancestors)-2)
		}
	}
	return false, false
}

func formats(source string) bool {
	return strings.Contains(source, ".format(") || strings.Contains(source, ".format_map(")
}

func fillsIn(source, field string) bool {
	replaces := strings.Contains(source, `replace("{`+field) || strings.Contains(source, `replace('{`+field)
	return replaces || formats(source) && (strings.Contains(source, field+"=") || strings.Contains(source, ".format(**"))
}
