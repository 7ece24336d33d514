package convert

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"dagwright/internal/prose"
	"dagwright/internal/python/rewrite"
)

// quote returns a Python string literal.
func quote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r == '\n':
			b.WriteString(`\n`)
		case unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String() + `"`
}

// wrapped returns head(items)tail on one line, or with an item on each if that is too long.
func wrapped(indent, head string, items []string, tail string) string {
	return bracketed(indent, head+"(", items, ")"+tail)
}

// bracketed is wrapped for any brackets, with which head ends and tail starts.
func bracketed(indent, head string, items []string, tail string) string {
	list := strings.Join(items, ", ")
	lastLine := (indent + head)[strings.LastIndexByte(indent+head, '\n')+1:]
	if len(items) == 0 || (utf8.RuneCountInString(lastLine+list+tail) <= rewrite.LineWidth && !strings.Contains(list, "\n")) {
		return indent + head + list + tail + "\n"
	}
	inner, lines := indent+"    ", ""
	for _, item := range items {
		lines += inner + shifted(item, inner) + ",\n"
	}
	return indent + head + "\n" + lines + indent + tail + "\n"
}

// shifted indents the lines of an expression or a statement after its first, but for those within strings.
func shifted(code, indent string) string {
	return relined(code, func(line string) string { return indent + line })
}

func relined(code string, change func(line string) string) string {
	if !strings.Contains(code, "\n") {
		return code
	}
	lines, quotes := strings.SplitAfter(code, "\n"), ""
	for i, line := range lines {
		if i > 0 && quotes == "" && strings.TrimSpace(line) != "" {
			lines[i] = change(line)
		}
		quotes = openQuotes(line, quotes)
	}
	return strings.Join(lines, "")
}

// openQuotes returns the quotation marks that are open after a line, given those that were before it.
func openQuotes(line, quotes string) string {
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case quotes != "" && rest[0] == '\\':
			i++
		case quotes != "" && strings.HasPrefix(rest, quotes):
			i, quotes = i+len(quotes)-1, ""
		case quotes != "":
		case rest[0] == '#':
			return ""
		case strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''"):
			i, quotes = i+2, rest[:3]
		case rest[0] == '"' || rest[0] == '\'':
			quotes = rest[:1]
		}
	}
	return quotes
}

// indented puts an indent before each of some whole lines.
func indented(lines []string, indent string) (text string) {
	for _, line := range lines {
		text += indent + line
	}
	return text
}

// isName reports whether a text can be the name of a keyword argument.
func isName(text string) bool {
	return identifier(text) == text || prose.Among(text, " bool dict float int list object str ")
}

// identifier makes a Python name of any text.
func identifier(text string) string {
	name := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
	if name == "" || unicode.IsDigit([]rune(name)[0]) {
		return "run_" + name
	}
	const reserved = " False None True and as assert async await break class continue def del elif else except finally for from global if" +
		" import in is lambda nonlocal not or pass raise return try while with yield bool dict float int list object str "
	if prose.Among(name, reserved) {
		return name + "_"
	}
	return name
}
