package syntax

import (
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// stringValue returns the value of a tString.
func (p *parser) stringValue(t token) string {
	text, quotes := p.text(t), 1
	if t.flags&flagTriple != 0 {
		quotes = 3
	}
	for isWordByte(text[0]) {
		text = text[1:]
	}
	text = text[quotes : len(text)-quotes]
	if t.flags&flagBytes != 0 && strings.ContainsFunc(text, isNonASCII) {
		p.fail(t.span(), "bytes can only contain ASCII literal characters; write a str and call .encode()")
	}
	return p.unescape(t, text)
}

func (p *parser) normalizeNewlines(text string) string {
	if !p.hasCR {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// unescape resolves the escapes in the body of a string, and the doubled
// braces in the text of an f-string.
func (p *parser) unescape(t token, text string) string {
	text = p.normalizeNewlines(text)
	escapes := t.flags&flagRaw == 0 && strings.IndexByte(text, '\\') >= 0
	braces := t.kind == tFStringText && strings.ContainsAny(text, "{}")
	if !escapes && !braces {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '\\' && escapes && i+1 < len(text):
			var size int
			out, size = p.appendEscape(out, t, text[i:])
			i += size
		case braces && (c == '{' || c == '}'):
			out = append(out, c)
			i += 2
		case !braces:
			plain, _, _ := strings.Cut(text[i+1:], `\`)
			out = append(append(out, c), plain...)
			i += 1 + len(plain)
		default:
			out = append(out, c)
			i++
		}
	}
	return string(out)
}

// appendEscape resolves the escape that text starts with, and returns its size.
func (p *parser) appendEscape(out []byte, t token, text string) ([]byte, int) {
	c, isBytes := text[1], t.flags&flagBytes != 0
	if n := strings.IndexByte(`\'"abfnrtv`, c); n >= 0 {
		return append(out, "\\'\"\a\b\f\n\r\t\v"[n]), 2
	}
	var r rune
	var size int
	switch {
	case c == '\n':
		return out, 2
	case digitValue(c) < 8:
		for size = 1; size < min(4, len(text)) && digitValue(text[size]) < 8; size++ {
			r = r*8 + rune(text[size]-'0')
		}
	case c == 'x':
		r, size = p.hexEscape(t, text, 2)
	case c == 'u' && !isBytes:
		r, size = p.hexEscape(t, text, 4)
	case c == 'U' && !isBytes:
		r, size = p.hexEscape(t, text, 8)
	case c == 'N' && !isBytes:
		r, size = p.namedEscape(t, text)
	default:
		return append(out, '\\'), 1
	}
	switch {
	case isBytes:
		return append(out, byte(r)), size
	case utf16.IsSurrogate(r):
		return append(out, 0xe0|byte(r>>12), 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f), size
	}
	return utf8.AppendRune(out, r), size
}

const rawHint = `for a literal backslash, as in a Windows path, write \\ or use a raw string`

func (p *parser) hexEscape(t token, text string, digits int) (r rune, size int) {
	size = 2 + digits
	value, err := strconv.ParseUint(text[2:min(size, len(text))], 16, 32)
	if err != nil || len(text) < size || value > unicode.MaxRune {
		p.failEscape(t, `\%c must be followed by a character's code in %d hexadecimal digits; %s`, text[1], digits, rawHint)
	}
	return rune(value), size
}

func (p *parser) namedEscape(t token, text string) (r rune, size int) {
	end := strings.IndexByte(text, '}')
	if end < 0 || text[2] != '{' {
		p.failEscape(t, `\N must be followed by a character's name in braces; %s`, rawHint)
	}
	r, ok := runeNamed(strings.ToUpper(text[3:end]))
	if !ok {
		p.failEscape(t, `unknown Unicode character name in \N{...}`)
	}
	return r, end + 1
}

// failEscape blames a string's start or, as CPython does, an f-string's end.
func (p *parser) failEscape(t token, format string, args ...any) {
	if t.kind == tFStringText {
		for open, i := 1, p.at; open > 0 && i < len(p.tokens); i++ {
			switch t = p.tokens[i]; t.kind {
			case tFStringStart:
				open++
			case tFStringEnd:
				open--
			}
		}
	}
	p.fail(t.span(), format, args...)
}

func runeNamed(name string) (rune, bool) {
	if code, ok := strings.CutPrefix(name, "CJK UNIFIED IDEOGRAPH-"); ok {
		r, err := strconv.ParseInt(code, 16, 32)
		return rune(r), err == nil && unicode.Is(unicode.Unified_Ideograph, rune(r))
	}
	r, ok := runesByName()[name]
	return r, ok
}

var runesByName = sync.OnceValue(func() map[string]rune {
	// The aliases of control and format characters that people write; they have no other names.
	names := map[string]rune{
		"NULL": 0, "ALERT": 7, "BACKSPACE": 8, "CHARACTER TABULATION": 9, "HORIZONTAL TABULATION": 9, "TAB": 9,
		"LINE FEED": 10, "NEW LINE": 10, "END OF LINE": 10, "NL": 10, "EOL": 10,
		"LINE TABULATION": 11, "VERTICAL TABULATION": 11, "FORM FEED": 12, "CARRIAGE RETURN": 13, "ESCAPE": 27,
		"FILE SEPARATOR": 28, "GROUP SEPARATOR": 29, "RECORD SEPARATOR": 30, "UNIT SEPARATOR": 31,
		"DELETE": 127, "DEL": 127, "NEXT LINE": 0x85, "NEL": 0x85, "NBSP": 0xa0, "SHY": 0xad,
		"ZWSP": 0x200b, "ZWNJ": 0x200c, "ZWJ": 0x200d, "LRM": 0x200e, "RLM": 0x200f, "NNBSP": 0x202f,
		"VS15": 0xfe0e, "VS16": 0xfe0f, "BYTE ORDER MARK": 0xfeff, "BOM": 0xfeff, "ZWNBSP": 0xfeff,
	}
	for code, name := range strings.Fields(`NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI
		DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC FS GS RS US SP`) {
		names[name] = rune(code)
	}
	for _, plane := range []rune{0, 1, 2, 14} {
		for r := plane << 16; r < (plane+1)<<16; r++ {
			if name := runenames.Name(r); name != "" && name[0] != '<' {
				names[name] = r
			}
		}
	}
	return names
})
