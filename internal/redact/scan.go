package redact

import (
	"strings"
	"sync"
)

// These bound searches that may find nothing, which keeps a scan linear.
const (
	maxLookahead = 1024 // for the end of a URL's password
	maxJudged    = 256  // of an unquoted value
)

// scanner finds the secrets of one line at a time. Its positions are within line.
type scanner struct {
	carried
	line      string
	offset    int // of line in the whole text
	spans     []Span
	escaped   bool // the line may have escapes
	bracketed int  // how far the line has been read as the inside of brackets
	searched  int  // how far it has been searched for generated words
	longField Span // the last that fieldEnd read
	tabled    bool // it has been tried as a table's heading
}

// add records a secret that its place alone gives away.
func (sc *scanner) add(start, end int) {
	if start >= end || isPlaceholder(sc.line[start:end]) {
		return
	}
	if end-start == maxJudged {
		end = sc.fieldEnd(end)
	}
	sc.spans = append(sc.spans, Span{sc.offset + start, sc.offset + end})
}

// judge records a value if it is a secret under this sign, and reports whether it is one or was.
func (sc *scanner) judge(s sign, start, end int) bool {
	if start >= end || !s.admits(sc.line[start:end]) {
		return start < end && sc.line[start:end] == Mask
	}
	sc.add(start, end)
	return true
}

// words visits each word once. Most words cost only this loop: a name is
// looked at only if three of its letters could belong to a sensitive one.
func (sc *scanner) words() {
	s, table := sc.line, trigrams()
	for i := 0; i < len(s); {
		if table.letter[s[i]] == notInWord {
			if table.escapes[s[i]] {
				sc.escaped = true
			}
			i++
			continue
		}
		start, window, marks := i, uint(0), byte(0)
		for ; i < len(s) && table.letter[s[i]] != notInWord; i++ {
			window = (window<<5 | uint(table.letter[s[i]])) & (1<<15 - 1)
			marks |= table.marks[window]
		}
		suspect := marks&inEnglishWord != 0 || marks == startsForeignWord|inForeignWord|endsForeignWord && hasForeignWord(s[start:i])
		found, next := len(sc.spans), sc.at(i)
		if i-start >= minTokenBytes {
			sc.token(start, i)
		}
		if next == ':' {
			sc.address(start, i)
		} else if next == '/' && !isFieldByte(sc.at(start-1)) {
			sc.slashLogin(i + 1)
		}
		switch {
		case next == '=' && isQueryStart(sc.at(start-1)):
			sc.queryParameter(s[start:i], i+1)
		case sc.label.lines > 0 && sc.labelledValue(start, i):
		case suspect:
			sc.named(start, i)
			sc.oracleProgram(start, i)
		}
		if (next == ' ' || next == ':') && strings.HasSuffix(s[start:i], "user") {
			sc.afterUser(i + 1)
		}
		if s[start] == '-' && i-start > 1 {
			sc.flag(start, i)
		}
		// Step over a value that was masked, but not over names on the way to it.
		if len(sc.spans) > found && sc.spans[found].Start-sc.offset <= i+len(`": "`) {
			i = max(i, sc.spans[found].End-sc.offset)
		}
	}
}

// A trigramTable gives each byte five bits, and marks the runs of three that could belong to a sensitive name.
type trigramTable struct {
	letter  [256]byte
	escapes [256]bool
	marks   [1 << 15]byte
}

// The words of other languages are many, and their trigrams common, so a name must have three.
const (
	inEnglishWord = 1 << iota
	startsForeignWord
	inForeignWord
	endsForeignWord
)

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
	for _, c := range []byte(escapeStarts) {
		t.escapes[c] = true
	}
	for letter := range languages().byLetter {
		t.escapes[string(letter)[0]] = true
	}
	code := func(letters string) (window int) {
		for i := range len(letters) {
			window = window<<5 | int(t.letter[letters[i]])
		}
		return window
	}
	for trigram := range strings.FieldsSeq("pas sec tok key aut cre ook sig bea jwt pat sas bas ifi sql pdp log hma nid ryp rne kin enh psw ssw") {
		t.marks[code(trigram)] |= inEnglishWord
	}
	for word := range languages().ascii {
		last := len(word) - 3
		t.marks[code(word[:3])] |= startsForeignWord
		t.marks[code(word[last/2:][:3])] |= inForeignWord
		t.marks[code(word[last:])] |= endsForeignWord
	}
	for before := range 32 {
		t.marks[before<<10|code("pw")] |= inEnglishWord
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

// skipBack returns the start of the bytes before i that are in the class, going back no further than a name is long.
func (sc *scanner) skipBack(i int, class func(byte) bool) int {
	for limit := max(0, i-maxNameBytes); i > limit && class(sc.line[i-1]); {
		i--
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
	// A shell's and a CSV file's ways to put a mark inside a string.
	for _, mark := range [...]string{`'"'"'`, `'\''`} {
		if strings.HasPrefix(sc.line[i:], mark) {
			return mark
		}
	}
	if strings.HasPrefix(sc.line[i:], `""`) && sc.at(i+2) != '"' && (isNameByte(sc.at(i-1)) || isNameByte(sc.at(i+2))) {
		return `""`
	}
	return sc.line[i : end+1]
}

// wordBefore returns the lowered word that ends one space before i, or "".
func (sc *scanner) wordBefore(i int) string {
	if sc.at(i-1) != ' ' {
		return ""
	}
	return strings.ToLower(sc.line[sc.skipBack(i-1, isLetter) : i-1])
}

// labelBefore returns the last word of the name before i, and the punctuation between the two.
func (sc *scanner) labelBefore(i int) (word, between string) {
	end := sc.skipBack(i, func(c byte) bool { return strings.IndexByte(" \t\"'\\:=>/", c) >= 0 })
	return lastWord(sc.line[sc.skipBack(end, isWordByte):end]), sc.line[end:i]
}

// startsLine reports whether only indentation, or the dash of a list, stands before i.
func (sc *scanner) startsLine(i int) bool {
	return sc.skipBack(i, func(c byte) bool { return isSpace(c) || c == '-' }) == 0
}

func isLower(c byte) bool      { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool      { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool     { return isLower(c | 0x20) }
func isDigit(c byte) bool      { return '0' <= c && c <= '9' }
func isSpace(c byte) bool      { return c == ' ' || c == '\t' }
func isQuote(c byte) bool      { return c == '"' || c == '\'' || c == '`' }
func isQueryStart(c byte) bool { return c == '?' || c == '&' }
func isNameByte(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isWordByte(c byte) bool   { return isNameByte(c) || c == '-' || c == '.' }
func isBase64(c byte) bool     { return isLetter(c) || isDigit(c) || c == '+' || c == '/' || c == '=' }
func isTokenByte(c byte) bool  { return isWordByte(c) || isBase64(c) || c == '~' || c == '%' }

// isFieldByte is true of the bytes of a shell word or a URL.
func isFieldByte(c byte) bool { return c > ' ' && !isQuote(c) }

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
