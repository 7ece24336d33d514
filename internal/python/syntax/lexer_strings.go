package syntax

import (
	"math/bits"
	"strings"
)

// CPython's own limits.
const (
	maxFStrings = 149
	maxFields   = 3 // replacement fields within one another's format specifiers
)

// fstring is an f-string or t-string that is still open.
type fstring struct {
	start  int
	quote  string
	flags  uint8
	fields int
}

// stringPrefix reports whether word is made of distinct prefix letters.
func stringPrefix(word string) (flags uint8, ok bool) {
	for i := range len(word) {
		n := strings.IndexByte("rbft.u", word[i]|0x20) // in the order of the flags
		if n < 0 || flags&(1<<n) != 0 {
			return 0, false
		}
		flags |= 1 << n
	}
	return flags, true
}

func (l *lexer) prefixedString(start, quoteAt int, flags uint8) int {
	if bits.OnesCount8(flags&^flagRaw) > 1 || flags == flagRaw|flagUnicode {
		return l.fail(start, quoteAt, "the string prefixes in '%s' cannot be combined", l.src[start:quoteAt])
	}
	if flags&(flagFormat|flagTemplate) == 0 {
		return l.stringLiteral(start, quoteAt, flags)
	}
	if len(l.fstrings) >= maxFStrings {
		return l.fail(start, quoteAt, "too many nested f-strings (Python allows %d)", maxFStrings)
	}
	quote := l.quote(quoteAt)
	l.fstrings = append(l.fstrings, fstring{start: start, quote: quote, flags: flags})
	return l.fstringText(l.emitFlags(tFStringStart, flags, start, quoteAt+len(quote)), false)
}

// quote returns the one or three quotes that open a string at i.
func (l *lexer) quote(i int) string {
	if c := l.src[i]; l.peek(i+1) == c && l.peek(i+2) == c {
		return l.src[i : i+3]
	}
	return l.src[i : i+1]
}

var endsPlainText = [256]bool{'"': true, '\'': true, '\\': true, '\n': true, '\r': true}

func (l *lexer) stringLiteral(start, quoteAt int, flags uint8) int {
	src, quote := l.src, l.quote(quoteAt)
	if len(quote) == 3 {
		return l.tripleQuoted(start, quoteAt+3, quote, flags)
	}
	for i, closing := quoteAt+1, quote[0]; i < len(src); {
		for i < len(src)-1 && !endsPlainText[src[i]] {
			i++
		}
		switch c := src[i]; {
		case c == closing:
			return l.emitFlags(tString, flags, start, i+1)
		case c == '\\':
			i = l.afterEscape(i)
		case c <= '\r' && (c == '\n' || c == '\r'):
			return l.failUnterminated(start, quote)
		default:
			i++
		}
	}
	return l.failUnterminated(start, quote)
}

func (l *lexer) tripleQuoted(start, i int, quote string, flags uint8) int {
	for {
		n := strings.Index(l.src[i:], quote)
		if n < 0 {
			return l.failUnterminated(start, quote)
		}
		text := l.src[i : i+n]
		if backslashes := n - len(strings.TrimRight(text, `\`)); backslashes%2 == 0 {
			return l.emitFlags(tString, flags|flagTriple, start, i+n+3)
		}
		i += n + 1
	}
}

func (l *lexer) failUnterminated(start int, quote string) int {
	if n := len(l.fstrings); n > 0 && l.fstrings[n-1].quote == quote && l.fstrings[n-1].start != start {
		return l.fail(start, start+1, unclosedField)
	}
	if len(quote) == 3 {
		return l.fail(start, start+3, "unterminated triple-quoted string literal; close it with %s", quote)
	}
	return l.fail(start, start+1, "unterminated string literal; close it with %s on the same line", quote)
}

const unclosedField = "f-string: expecting '}'; write '{{' for a literal brace"

// fstringText lexes the literal part of the innermost f-string up to its next
// field or its end. inSpec says that a format specifier starts here.
func (l *lexer) fstringText(start int, inSpec bool) int {
	f := &l.fstrings[len(l.fstrings)-1]
	for i := start; i < len(l.src); {
		switch c := l.src[i]; c {
		case '\\':
			i = l.fstringEscape(i, f)
		case '\n', '\r':
			if len(f.quote) == 3 {
				i++
			} else if inSpec {
				return l.fail(i, i, "f-string: a format specifier cannot hold a line break; is a '}' missing?")
			} else {
				return l.failUnterminated(f.start, f.quote)
			}
		case '{', '}':
			if l.peek(i+1) == c && !inSpec && (c == '{' || f.fields == 0) {
				i += 2
				continue
			}
			l.emitText(f, start, i)
			return l.fstringBrace(f, i)
		case f.quote[0]:
			if !strings.HasPrefix(l.src[i:], f.quote) {
				i++
				continue
			}
			if f.fields > 0 {
				return l.fail(i, i+1, unclosedField)
			}
			l.emitText(f, start, i)
			l.fstrings = l.fstrings[:len(l.fstrings)-1]
			return l.emit(tFStringEnd, i, i+len(f.quote))
		default:
			i++
		}
	}
	return l.failUnterminated(f.start, f.quote)
}

func (l *lexer) emitText(f *fstring, start, end int) {
	if end > start {
		l.emitFlags(tFStringText, f.flags, start, end)
	}
}

func (l *lexer) fstringBrace(f *fstring, i int) int {
	switch {
	case l.src[i] == '}' && f.fields == 0:
		return l.fail(i, i+1, "f-string: single '}' is not allowed; write '}}' for a literal brace")
	case l.src[i] == '}':
		return i // the main loop closes the field
	case f.fields >= maxFields:
		return l.fail(i, i+1, "f-string: expressions nested too deeply")
	}
	f.fields++
	return l.open(tFieldStart, i)
}

// fstringEscape skips an escape. A backslash does not protect a brace, but the
// braces of \N{NAME} are no field.
func (l *lexer) fstringEscape(i int, f *fstring) int {
	switch next := l.peek(i + 1); {
	case next == '{' || next == '}':
		return i + 1
	case next == 'N' && l.peek(i+2) == '{' && f.flags&flagRaw == 0:
		i += 3
		for isWordByte(l.peek(i)) || l.peek(i) == ' ' || l.peek(i) == '-' {
			i++
		}
		if l.peek(i) == '}' {
			i++
		}
		return i
	}
	return l.afterEscape(i)
}
