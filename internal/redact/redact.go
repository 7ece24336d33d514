// Package redact masks secrets in text and in decoded JSON.
//
// Three questions are kept apart. The syntax says which value goes with which name
// (named.go, command.go, address.go and, across lines, carried.go). The name gives a
// sign, from faint to certain (name.go, language.go). The look of the value says whether that sign is
// enough (look.go): so account_key=204 stays, and account_key=Zm9vYmFy0 does not. Vendors'
// tokens, private keys and the secrets that a Masker knows need no name.
//
// Only the secret is replaced: hosts, user names, keys and line breaks stay. Masking is
// idempotent and takes linear time. A bare word with no sign near it is not found.
package redact

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Mask stands in for each secret.
const Mask = "***"

// Span is the byte range of one secret. It never crosses a line break.
type Span struct {
	Start, End int
}

// Masker masks what Text masks, and known secrets wherever they stand.
// It is safe for concurrent use. A nil Masker knows no secrets.
type Masker struct {
	known []string
}

// New returns a Masker that also masks the given secrets, as they are and as
// URLs and JSON spell them.
//
// Stock passwords such as "airflow" and those under four bytes are masked only
// by their place: hiding every "airflow" would wreck an answer and give the
// password away.
func New(secrets ...string) *Masker {
	m := &Masker{}
	for _, secret := range secrets {
		for line := range strings.Lines(secret) {
			line = strings.TrimSpace(line)
			if len(line) < 4 || isStockPassword(line) || strings.Contains(line, Mask) {
				continue
			}
			quoted := strconv.Quote(line)
			m.known = append(m.known, line, url.QueryEscape(line), url.PathEscape(line), quoted[1:len(quoted)-1])
		}
	}
	slices.Sort(m.known)
	m.known = slices.Compact(m.known)
	return m
}

func isStockPassword(s string) bool {
	switch strings.ToLower(s) {
	case "admin", "airflow", "password", "postgres", "root", "test", "token", "user", "pass", "viewer":
		return true
	}
	return false
}

// Text returns s with each secret replaced by Mask.
func Text(s string) string { return (*Masker)(nil).Text(s) }

// Text returns s with each secret replaced by Mask.
func (m *Masker) Text(s string) string { return m.Lines().Text(s) }

// Find returns the secrets in s, in order and without overlap.
func Find(s string) []Span { return (*Masker)(nil).Find(s) }

// Find also finds the secrets that m knows.
func (m *Masker) Find(s string) []Span { return m.Lines().find(s) }

// Lines masks a text that arrives in pieces, each of whole lines. It remembers what
// a line says about the next, so one Lines serves one text and one goroutine.
type Lines struct {
	known    []string
	state    carried
	found    []string
	returned sign // of the task whose log it is
}

// Lines starts a text that will be masked line by line.
func (m *Masker) Lines() *Lines {
	if m == nil {
		return &Lines{}
	}
	return &Lines{known: m.known}
}

// OfTask says that the text is the log of this task, where Airflow prints what it returns. It returns l.
func (l *Lines) OfTask(id string) *Lines {
	l.returned = signOfTask(id)
	return l
}

// Text masks the next line, or lines, of the text.
func (l *Lines) Text(s string) string {
	before := l.state
	spans := l.find(s)
	// A mask can end a word and so uncover a secret beside it; repeat until none shows.
	for round := 0; len(spans) > 0 && round < 4; round++ {
		l.learn(s, spans)
		s = Apply(s, spans)
		spans = (&Lines{known: l.known, state: before}).find(s)
	}
	return s
}

// maxLearned bounds the secrets that one text adds to a Masker.
const maxLearned = 32

// learn remembers secrets that could be nothing else, were they met with no key beside them.
func (l *Lines) learn(s string, spans []Span) {
	for _, span := range spans {
		secret := s[span.Start:span.End]
		if len(l.found) < maxLearned && len(secret) >= 8 && len(secret) <= 512 &&
			some(secret, isDigit) && some(secret, isLetter) && !slices.Contains(l.found, secret) {
			l.found = append(l.found, strings.Clone(secret))
		}
	}
}

// Masker returns a Masker that also knows the secrets met so far. A password
// seen in a URL is then masked where a later message repeats it bare.
func (l *Lines) Masker() *Masker {
	m := New(l.found...)
	m.known = append(m.known, l.known...)
	return m
}

// Apply replaces the spans of s, which are in order and do not overlap, by Mask.
func Apply(s string, spans []Span) string {
	var b strings.Builder
	b.Grow(len(s))
	done := 0
	for _, span := range spans {
		b.WriteString(s[done:span.Start])
		b.WriteString(Mask)
		done = span.End
	}
	b.WriteString(s[done:])
	return b.String()
}

func (l *Lines) find(s string) []Span {
	return Merge(l.scan(s, maxDecodings))
}

func (l *Lines) scan(s string, decodings int) (spans []Span) {
	offset := 0
	for line := range strings.Lines(s) {
		sc := scanner{carried: l.state, line: strings.TrimRight(line, "\r\n"), offset: offset, spans: spans}
		sc.continued()
		sc.words()
		if l.returned != noSign {
			sc.returnedValue(l.returned)
		}
		for _, secret := range l.known {
			sc.literal(secret)
		}
		if sc.escaped && decodings > 0 {
			l.scanDecoded(&sc, decodings-1)
		}
		l.state, spans = sc.carried, sc.spans
		offset += len(line)
	}
	return spans
}

// Merge puts spans in order, in place, and joins those that touch.
func Merge(spans []Span) []Span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:1]
	for _, span := range spans[1:] {
		if last := &merged[len(merged)-1]; span.Start <= last.End {
			last.End = max(last.End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
