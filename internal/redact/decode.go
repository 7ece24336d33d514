package redact

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// escapeStarts are the bytes that begin a colour, an escape of JSON, a URL or HTML, or a typographic mark.
const escapeStarts = "\x1b\\%&\xe2\xef"

// maxDecodings is how many layers of escapes are taken off.
const maxDecodings = 2

// scanDecoded scans a line again without its colours and escapes, and with its sensitive words in English, and adds what that shows.
func (l *Lines) scanDecoded(sc *scanner, decodings int) {
	var plain []byte
	var origins []int32 // for each byte of plain, where it starts and ends in the line
	copied, isDrawn, table := 0, strings.Contains(sc.line, "\x1b"), trigrams()
	copyTo := func(end int) {
		for ; copied < end; copied++ {
			plain, origins = append(plain, sc.line[copied]), append(origins, int32(copied), int32(copied+1))
		}
	}
	for i := 0; i < len(sc.line); i++ {
		if !table.escapes[sc.line[i]] {
			continue
		}
		if c, size := unescape(sc.line[i:]); size > 0 {
			if plain == nil {
				plain, origins = make([]byte, 0, len(sc.line)), make([]int32, 0, 2*len(sc.line))
			}
			isDrawn = isDrawn || sc.line[i] >= utf8.RuneSelf
			if copyTo(i); c != 0 {
				plain, origins = append(plain, c), append(origins, int32(i), int32(i+size))
			}
			copied, i = i+size, i+size-1
		} else if english, at, found := foreignWordAt(sc.line, i); found && at.Start >= copied {
			isDrawn = true
			copyTo(at.Start)
			for _, c := range []byte(english) {
				plain, origins = append(plain, c), append(origins, int32(at.Start), int32(at.End))
			}
			copied, i = at.End, at.End-1
		}
	}
	if copied == 0 {
		return
	}
	copyTo(len(sc.line))
	decoded := Lines{known: l.known, state: l.state}
	for _, span := range decoded.scan(string(plain), decodings) {
		sc.spans = append(sc.spans, Span{sc.offset + int(origins[2*span.Start]), sc.offset + int(origins[2*span.End-1])})
	}
	if isDrawn { // the next line is then drawn in the same way
		sc.carried = decoded.state
	}
}

// unescape returns the ASCII character that the escape at the start of s stands for, or 0 for a colour, and the escape's size.
func unescape(s string) (c byte, size int) {
	if r, size := utf8.DecodeRuneInString(s); plainMark(r) != 0 {
		return plainMark(r), size
	} else if r >= utf8.RuneSelf {
		return 0, 0
	}
	for _, start := range [...]string{"\x1b[", `\x1b[`, `\u001b[`, `\033[`} {
		if rest, ok := strings.CutPrefix(s, start); ok {
			rest = strings.TrimLeft(rest, "0123456789;")
			return 0, min(len(s), len(s)-len(rest)+1)
		}
	}
	for _, escape := range [...][2]string{
		{`\\`, `\`}, {`\n`, "\n"}, {`\r`, "\r"}, {`\t`, "\t"}, {`\"`, `"`}, {`\'`, "'"}, {`\/`, "/"},
		{"&quot;", `"`}, {"&#34;", `"`}, {"&#39;", "'"}, {"&#x27;", "'"}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"},
	} {
		if strings.HasPrefix(s, escape[0]) {
			return escape[1][0], len(escape[0])
		}
	}
	for _, start := range [...]string{"%", `\u00`, `\x`} {
		if rest, ok := strings.CutPrefix(s, start); ok && len(rest) >= 2 {
			if code, err := strconv.ParseUint(rest[:2], 16, 7); err == nil && code > 0 {
				return byte(code), len(start) + 2
			}
		}
	}
	return 0, 0
}

// plainMark returns the ASCII for a typographic mark or a part of a drawn table, or 0.
func plainMark(r rune) byte {
	switch {
	case r == '“' || r == '”':
		return '"'
	case r == '‘' || r == '’':
		return '\''
	case '！' <= r && r <= '～': // full-width forms
		return byte(r - '！' + '!')
	case strings.ContainsRune("│┃┆┊║", r):
		return '|'
	case '─' <= r && r <= '╿':
		return '-'
	}
	return 0
}
