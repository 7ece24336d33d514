package check

import (
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/hardcoded"
	"dagwright/internal/redact"
	"dagwright/internal/repo"
	"dagwright/internal/source"
)

const maxShownRunes = 160

// newMasker knows the secrets that were given and those that the code holds, wherever their values end up.
func (p *pass) newMasker() *redact.Masker {
	secrets := p.Given.Secrets()
	for _, f := range p.modules() {
		for _, s := range p.secretsIn(f.tree) {
			if s.Confidence >= hardcoded.Likely {
				secrets = append(secrets, f.tree.File.Slice(s.Span))
			}
		}
	}
	return redact.New(secrets...)
}

// excerpt fills in the finding's line. Secrets go before anything is cut.
func (p *pass) excerpt(f *Finding, place dag.Place) {
	f.EndLine, f.EndColumn = f.Line, f.Column
	file := p.sourceOf(place.File)
	if file == nil {
		return
	}
	if end := file.Position(place.End); place.End > place.Start && end.Line >= f.Line {
		f.EndLine, f.EndColumn = end.Line, end.Column
	}
	line := file.LineSpan(place.Line)
	text := file.Slice(line)
	start := len(string([]rune(text)[:min(f.Column-1, len([]rune(text)))]))
	end := max(start, min(place.End-line.Start, len(text)))

	hidden := make([]bool, len(text))
	hide := func(from, to int) {
		for i := max(0, from); i < min(to, len(text)); i++ {
			hidden[i] = true
		}
	}
	if tree := p.tree(place.File); tree != nil {
		for _, s := range p.secretsIn(tree) {
			hide(s.Start-line.Start, s.End-line.Start)
		}
	}
	for _, span := range p.masker().Find(text) {
		hide(span.Start, span.End)
	}
	masked := func(from, to int) string {
		var b strings.Builder
		for i := from; i < to; i++ {
			if !hidden[i] {
				b.WriteByte(text[i])
			} else if i == 0 || !hidden[i-1] {
				b.WriteString(redact.Mask)
			}
		}
		return b.String()
	}
	before := []rune(strings.TrimLeft(masked(0, start), " \t"))
	if len(before) > maxShownRunes/2 {
		before = append([]rune("…"), before[len(before)-maxShownRunes/2:]...)
	}
	rest := []rune(strings.TrimRight(masked(start, len(text)), " \t\r\n"))
	if room := maxShownRunes - len(before); len(rest) > room {
		rest = append(rest[:room], '…')
	}
	f.Before, f.Marked = string(before), string(rest[:min(len(rest), len([]rune(masked(start, end))))])
	f.Source = f.Before + string(rest)
}

// sourceOf gives a file's text, also when it does not parse.
func (p *pass) sourceOf(name string) *source.File {
	if module := p.Module(name); module != nil {
		return module.File
	}
	type textOf struct{ file string }
	return repo.Once(p.Repo.Files, textOf{name}, func() *source.File {
		data, err := p.Repo.Read(p.Repo.Name(name))
		if err != nil {
			return nil
		} else if !isPython(name) {
			return source.NewFile(name, string(data))
		}
		file, _ := source.DecodePython(name, data) // one that cannot be decoded has no line to show
		return file
	})
}
