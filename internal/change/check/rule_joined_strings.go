package check

import (
	"regexp"
	"strings"
	"sync"

	"dagwright/internal/python/syntax"
)

func joinedStrings() *Rule {
	return &Rule{
		Name: "joined-strings", Severity: Warning,
		Summary: "Two string literals on following lines are joined where a comma, or a space between two words of a command or query, seems to be missing.",
		Why:     "Python joins them into one, so the task gets a wrong argument, command or query.",
		Fix:     "Add the comma or the space. If the two are meant to be joined in a list, put parentheses around them.",
		find:    func(p *pass) { p.inEachFile(p.codeFiles(), findJoinedStrings) },
	}
}

func findJoinedStrings(p *pass, f codeFile) {
	syntax.Walk(f.tree, func(n syntax.Node, ancestors []syntax.Node) bool {
		if !isString(n) {
			return true
		} else if !strings.Contains(f.tree.File.Slice(n.Range()), "\n") {
			return false
		}
		pieces := piecesOf(f.tree, n)
		for i := 1; i < len(pieces); i++ {
			left, right := pieces[i-1], pieces[i]
			at := f.at(left.Span)
			end := syntax.Span{Start: left.End, End: left.End}
			if isItem(f.tree, n, ancestors[len(ancestors)-1]) && lacksComma(left.text, right.text) {
				p.report(at, "this item is joined to the next, as no comma follows it").
					suggest("Add the comma", func(e *editor) { e.replace(f.File, end, ",") })
			} else if lacksSpace(left.text, right.text) {
				p.report(at, "this string is joined to the next with no space between two words")
			}
		}
		return false
	})
}

func isString(n syntax.Node) bool {
	_, isFString := n.(*syntax.JoinedStr)
	_, isText := syntax.StringOf(n)
	return isText || isFString
}

// A piece is one of the literals that Python joins into a string.
type piece struct {
	syntax.Span
	prefix, text string
	textStart    int
}

// piecesOf returns nil for a string that it cannot take apart, such as an f-string that reuses its quotes.
func piecesOf(tree *syntax.Module, literal syntax.Node) (pieces []piece) {
	span := literal.Range()
	text := tree.File.Text[:span.End]
	for at := span.Start; at < span.End; {
		if text[at] == '#' {
			at += max(1, strings.IndexByte(text[at:], '\n'))
			continue
		} else if strings.IndexByte(" \t\r\n\\", text[at]) >= 0 {
			at++
			continue
		}
		opening := at + strings.IndexAny(text[at:], `"'`)
		if opening < at || opening > at+2 {
			return nil
		}
		quote := text[opening : opening+1]
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[opening:], triple) {
			quote = triple
		}
		closing := opening + len(quote)
		for ; closing < len(text) && !strings.HasPrefix(text[closing:], quote); closing++ {
			if text[closing] == '\\' {
				closing++
			}
		}
		if closing >= len(text) {
			return nil
		}
		end := closing + len(quote)
		pieces, at = append(pieces, piece{syntax.Span{Start: at, End: end}, text[at:opening], text[opening+len(quote) : closing], opening + len(quote)}), end
	}
	return pieces
}

// isItem reports whether a string stands in a list, tuple or set with no parentheses of its own.
func isItem(tree *syntax.Module, n, parent syntax.Node) bool {
	switch parent.(type) {
	case *syntax.List, *syntax.Set, *syntax.Tuple:
		before := strings.TrimSpace(tree.File.Text[min(parent.Range().Start+1, n.Range().Start):n.Range().Start])
		return !strings.HasSuffix(before, "(")
	}
	return false
}

var (
	braced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}`) })
	// An option of a command, or a keyword of SQL.
	startsWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(--[a-z]|-[a-zA-Z] |(FROM|WHERE|AND|OR|JOIN|LEFT|INNER|GROUP|ORDER|HAVING|LIMIT|UNION|SET|VALUES|SELECT|ON) )`)
	})
)

// lacksComma reports two pieces that each look whole: single words, or an option after a word.
func lacksComma(left, right string) bool {
	if left == "" || right == "" || !endsWord(left) || strings.HasSuffix(left, `\n`) {
		return false
	}
	if strings.HasPrefix(right, "--") {
		return true
	}
	isOneWord := func(text string) bool { return !strings.ContainsAny(braced().ReplaceAllString(text, ""), ` \`) }
	const longestWord = 60 // a longer one was probably broken to fit its line
	return isOneWord(left) && isOneWord(right) && len(left) <= longestWord && isAlphanumeric(right[0])
}

func lacksSpace(left, right string) bool {
	endsInEscape := len(left) > 1 && left[len(left)-2] == '\\'
	return strings.Contains(left, " ") && isAlphanumeric(left[len(left)-1]) && !endsInEscape && startsWord().MatchString(right)
}

func endsWord(text string) bool {
	last := text[len(text)-1]
	return isAlphanumeric(last) || last == '}' || last == '*'
}
