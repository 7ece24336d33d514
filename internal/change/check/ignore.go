package check

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

// An ignore is a comment that suppresses rules.
type ignore struct {
	rules []string
	line  int
	// target is the line that it applies to, or 0 for the whole file.
	target int
	// problem says why it suppresses less than it seems to.
	problem string
}

var ignoreComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)#\s*dagwright\s*:\s*ignore(-file)?\s*(?:\[([^\]]*)\])?`)
})

func (p *pass) ignoresOf(tree *syntax.Module) []ignore {
	return perTree(p, "ignores", tree, func() (ignores []ignore) {
		for _, comment := range tree.Comments {
			text := tree.File.Slice(comment)
			if !strings.Contains(text, ":") || !strings.Contains(strings.ToLower(text), "dagwright") {
				continue
			}
			match := ignoreComment().FindStringSubmatch(text)
			if match == nil {
				continue
			}
			line := tree.File.Line(comment.Start)
			found := ignore{line: line, target: line}
			if match[1] != "" {
				found.target = 0
			} else if strings.HasPrefix(strings.TrimSpace(tree.File.LineText(line)), "#") {
				found.target++ // alone on its line, it speaks of the next
			}
			found.rules, found.problem = ruleNames(match[2])
			ignores = append(ignores, found)
		}
		return ignores
	})
}

// noteIdleComments reports as unchecked each comment that suppresses nothing as written.
func (p *pass) noteIdleComments() {
	for _, f := range p.commented() {
		for _, i := range p.ignoresOf(f.tree) {
			if i.problem != "" {
				p.gaps = append(p.gaps, gap{Unchecked{f.File, i.line, "in this comment, " + i.problem}, f.dagFile})
			}
		}
	}
}

// ignoredAt accepts a comment on any line of the faulty code, since formatters move it.
func (p *pass) ignoredAt(at dag.Place) (rules []string) {
	tree := p.tree(at.File)
	if tree == nil {
		return nil
	}
	for _, i := range p.ignoresOf(tree) {
		if i.target == 0 || i.target >= at.Line && i.target <= max(at.Line, tree.File.Line(at.End)) {
			rules = append(rules, i.rules...)
		}
	}
	return rules
}

// suppresses reports whether comments, or the project, leave a rule out. The rule "" asks about all.
func (p *pass) suppresses(ignored []string, file, rule string) bool {
	return slices.Contains(ignored, rule) || len(p.config.ignoreIn) > 0 && p.config.ignoresIn(filepath.Join(p.Base, file), rule)
}

func ruleNames(list string) (rules []string, problem string) {
	var n namer
	rules = n.rules(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }), "")
	switch {
	case n.err != nil:
		problem = n.err.Error()
	case len(rules) == 0:
		problem = "no rule is named: write it as ignore[large-xcom]"
	}
	return rules, problem
}
