package redact

import (
	"strings"
	"sync"
)

// maxLookahead bounds searches that may find nothing, which keeps a scan linear.
const maxLookahead = 4096

// scanner finds the secrets of one line at a time. Its positions are within line.
type scanner struct {
	line    string
	offset  int // of line in the whole text
	spans   []Span
	program string // the last word seen that names a program with a short password flag
}

// add records a secret, and reports whether there was one.
func (sc *scanner) add(start, end int) bool {
	if start >= end || isPlaceholder(sc.line[start:end]) {
		return false
	}
	sc.spans = append(sc.spans, Span{sc.offset + start, sc.offset + end})
	return true
}

// words visits each word once. Most words cost only this loop: a name is
// classified only if three of its letters could belong to a sensitive one.
func (sc *scanner) words() {
	s, table := sc.line, trigrams()
	sc.program = ""
	for i := 0; i < len(s); {
		if table.letter[s[i]] == notInWord {
			i++
			continue
		}
		start, window, suspect := i, uint(0), false
		for ; i < len(s) && table.letter[s[i]] != notInWord; i++ {
			window = (window<<5 | uint(table.letter[s[i]])) & (1<<15 - 1)
			suspect = table.suspect[window] || suspect
		}
		found := len(sc.spans)
		if i-start >= minTokenBytes {
			sc.token(start, i)
		}
		if i < len(s) && s[i] == ':' {
			sc.address(start, i)
		}
		if sc.at(start-1) == '%' && i-start > 2 {
			start += 2 // the digits of an escape
		}
		if suspect || i-start <= 4 && start > 0 && isQueryStart(s[start-1]) {
			sc.keyed(start, i)
		}
		if s[start] == '-' {
			sc.shortFlag(start, i)
		} else if suspect {
			sc.noteProgram(start, i)
		}
		if len(sc.spans) > found {
			i = max(i, sc.spans[len(sc.spans)-1].End-sc.offset)
		}
	}
}

// A trigramTable gives each byte five bits, and marks the runs of three that could belong to a sensitive name.
type trigramTable struct {
	letter  [256]byte
	suspect [1 << 15]bool
}

const notInWord, notALetter = 0, 31

var trigrams = sync.OnceValue(func() *trigramTable {
	t := new(trigramTable)
	for i := range t.letter {
		if c := byte(i); isLetter(c) {
			t.letter[c] = c & 31
		} else if isWordByte(c) {
			t.letter[c] = notALetter
		}
	}
	code := func(letters string) (window int) {
		for i := range len(letters) {
			window = window<<5 | int(t.letter[letters[i]])
		}
		return window
	}
	for trigram := range strings.FieldsSeq("pas sec tok key aut cre ook sig bea jwt pat sas bas ifi sql url log cli mon bee") {
		t.suspect[code(trigram)] = true
	}
	for before := range 32 {
		t.suspect[before<<10|code("pw")] = true
	}
	return t
})

// literal finds a known secret. One that is a plain word or number counts only on its own.
func (sc *scanner) literal(secret string) {
	s := sc.line
	for from := 0; ; {
		at := strings.Index(s[from:], secret)
		if at < 0 {
			return
		}
		start, end := from+at, from+at+len(secret)
		weak := len(secret) < 8 && (all(secret, isLetter) || all(secret, isDigit))
		if !weak || !isNameByte(sc.at(start-1)) && !isNameByte(sc.at(end)) {
			sc.spans = append(sc.spans, Span{sc.offset + start, sc.offset + end})
		}
		from = end
	}
}

// at returns the byte at i, or 0 outside the line.
func (sc *scanner) at(i int) byte {
	if i < 0 || i >= len(sc.line) {
		return 0
	}
	return sc.line[i]
}

// skip returns the first position from i on whose byte is not in the class.
func (sc *scanner) skip(i int, class func(byte) bool) int {
	for i < len(sc.line) && class(sc.line[i]) {
		i++
	}
	return i
}

// quote returns the quotation mark at i with the backslashes that escape it, or "".
func (sc *scanner) quote(i int) string {
	end := i
	for end-i < 7 && sc.at(end) == '\\' {
		end++
	}
	if !isQuote(sc.at(end)) {
		return ""
	}
	return sc.line[i : end+1]
}

// wordBefore returns the lowered word that ends one space before i, or "".
func (sc *scanner) wordBefore(i int) string {
	if sc.at(i-1) != ' ' {
		return ""
	}
	start := i - 1
	for start > 0 && isLetter(sc.line[start-1]) {
		start--
	}
	return strings.ToLower(sc.line[start : i-1])
}

func isLower(c byte) bool      { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool      { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool     { return isLower(c | 0x20) }
func isDigit(c byte) bool      { return '0' <= c && c <= '9' }
func isSpace(c byte) bool      { return c == ' ' || c == '\t' }
func isQuote(c byte) bool      { return c == '"' || c == '\'' }
func isQueryStart(c byte) bool { return c == '?' || c == '&' }
func isNameByte(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isWordByte(c byte) bool   { return isNameByte(c) || c == '-' || c == '.' }
func isBase64(c byte) bool     { return isLetter(c) || isDigit(c) || c == '+' || c == '/' || c == '=' }
func isTokenByte(c byte) bool  { return isWordByte(c) || isBase64(c) || c == '~' || c == '%' }

// isFieldByte is true of the bytes of a shell word or a URL.
func isFieldByte(c byte) bool { return c > ' ' && !isQuote(c) && c != '`' }

func all(s string, class func(byte) bool) bool {
	for i := range len(s) {
		if !class(s[i]) {
			return false
		}
	}
	return true
}

func some(s string, class func(byte) bool) bool {
	return !all(s, func(c byte) bool { return !class(c) })
}
