package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"dagwright/internal/source"
)

const byteOrderMark = "\ufeff"

// Render returns a new prefect.yaml that holds the deployments.
func Render(project Project, deployments []Deployment) ([]byte, error) {
	return mergeIf(nil, project, deployments, func(Deployment, []byte, []byte) bool { return true })
}

// Merge returns current, a prefect.yaml or nothing, with those of the
// deployments added or replaced that out allows. It writes nothing.
func Merge(out *source.Output, current []byte, project Project, deployments []Deployment) (merged []byte, written []Deployment, err error) {
	merged, err = mergeIf(current, project, deployments, func(d Deployment, old, next []byte) bool {
		ok := out.Claim(FileName, d.Name, old, next)
		if ok {
			written = append(written, d)
		}
		return ok
	})
	return merged, written, err
}

// change puts an entry in place of the one at index, or at the end for -1.
type change struct {
	index int
	text  string
}

func mergeIf(current []byte, project Project, deployments []Deployment, allow func(d Deployment, old, next []byte) bool) ([]byte, error) {
	content, hasMark := strings.CutPrefix(string(current), byteOrderMark)
	crlf := strings.Contains(content, "\r\n")
	if !utf8.ValidString(content) {
		return nil, errors.New(FileName + " was not changed, because it is not UTF-8 text; save it as UTF-8")
	}
	content = strings.ReplaceAll(content, "\r\n", "\n")
	if strings.TrimSpace(content) == "" {
		var err error
		if content, err = project.head(); err != nil {
			return nil, err
		}
	}
	doc, err := parseDocument(content)
	if err != nil {
		return nil, fmt.Errorf("%s was not changed, because it cannot be read: %w", FileName, err)
	}

	var changes []change
	for _, d := range deployments {
		next, err := dump([]entry{d.entry})
		if err != nil {
			return nil, err
		}
		index := doc.find(d)
		if allow(d, doc.entryText(index), []byte(next)) {
			changes = append(changes, change{index, next})
		}
	}
	if len(changes) == 0 && len(current) > 0 {
		return current, nil
	}
	if content, err = doc.apply(changes); err != nil {
		return nil, fmt.Errorf("%s was not changed: %w", FileName, err)
	}
	if crlf {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	if hasMark {
		content = byteOrderMark + content
	}
	return []byte(content), nil
}

func dump(value any) (string, error) {
	data, err := yaml.Dump(value, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(data), err
}

// document is a prefect.yaml as lines, as nodes and as data.
type document struct {
	lines     []string
	root      yaml.Node
	key, list *yaml.Node // "deployments" and its value; nil if absent
	listEnd   int        // index of the line that holds the next top-level key
	data      map[string]any
	entries   []any
}

func parseDocument(content string) (*document, error) {
	if !strings.HasSuffix(content, "\n") && !strings.HasSuffix(content, "\r") {
		content += "\n"
	}
	doc := &document{lines: yamlLines(content)}
	doc.listEnd = len(doc.lines)
	var roots []yaml.Node
	if err := yaml.Load([]byte(content), &roots, yaml.WithAllDocuments()); err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return doc, nil
	}
	if len(roots) > 1 {
		return nil, errors.New("it holds several YAML documents, and Prefect reads only one")
	}
	doc.root = roots[0]
	if err := doc.root.Decode(&doc.data); err != nil {
		return nil, err
	}
	top := doc.root.Content[0].Content
	for i := 0; i < len(top); i += 2 {
		if top[i].Value == "deployments" {
			doc.key, doc.list = top[i], top[i+1]
			if i+2 < len(top) {
				doc.listEnd = top[i+2].Line - 1
			}
		}
	}
	var isList bool
	if doc.entries, isList = doc.data["deployments"].([]any); doc.data["deployments"] != nil && (!isList || doc.list == nil || doc.list.Kind != yaml.SequenceNode) {
		return nil, errors.New("deployments must be a list, written in place")
	}
	return doc, nil
}

// yamlLines breaks lines wherever YAML does, so that nodes' line numbers index them.
func yamlLines(content string) (lines []string) {
	for content != "" {
		end := strings.IndexAny(content, "\n\r\u0085\u2028\u2029")
		_, size := utf8.DecodeRuneInString(content[end:])
		lines, content = append(lines, content[:end+size]), content[end+size:]
	}
	return lines
}

// find prefers the entry with the same entrypoint, since Prefect lets the
// deployments of different flows share a name.
func (doc *document) find(d Deployment) int {
	found := -1
	for i, e := range doc.entries {
		fields, _ := e.(map[string]any)
		if fields["name"] == d.Name && (found < 0 || fields["entrypoint"] == d.flow.Entrypoint) {
			found = i
		}
	}
	return found
}

func (doc *document) isBlockList() bool {
	return len(doc.entries) > 0 && doc.list.Style&yaml.FlowStyle == 0
}

// dashLine is the index of the line on which an entry of a block list starts.
func (doc *document) dashLine(index int) int {
	line := doc.list.Content[index].Line - 1
	for line > 0 && !strings.HasPrefix(strings.TrimSpace(doc.lines[line]), "-") {
		line--
	}
	return line
}

// span gives an entry's lines, without the comments that lead to the next.
func (doc *document) span(index int) (start, end int, indent string) {
	start, end = doc.dashLine(index), doc.listEnd
	if index+1 < len(doc.entries) {
		end = doc.dashLine(index + 1)
	}
	indent, _, _ = strings.Cut(doc.lines[start], "-")
	for ; end > start+1; end-- {
		line := doc.lines[end-1]
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && trimmed != "..." && (trimmed[0] != '#' || strings.HasPrefix(line, indent+"   ")) {
			break
		}
	}
	return start, end, indent
}

// entryText is an entry as it would stand at the margin, or nil for -1.
func (doc *document) entryText(index int) []byte {
	if index < 0 {
		return nil
	}
	if !doc.isBlockList() {
		return []byte(strings.Join(doc.lines, ""))
	}
	var b bytes.Buffer
	start, end, indent := doc.span(index)
	for _, line := range doc.lines[start:end] {
		b.WriteString(strings.TrimPrefix(line, indent))
	}
	return b.Bytes()
}

// apply edits the text where it can and the tree where it must, and accepts a
// result only if it reads back as the old data plus the changes.
func (doc *document) apply(changes []change) (string, error) {
	want := slices.Clone(doc.entries)
	nodes := make([]*yaml.Node, len(changes))
	for i, c := range changes {
		parsed, err := parseDocument("deployments:\n" + c.text)
		if err != nil {
			return "", err
		}
		nodes[i] = parsed.list.Content[0]
		want = put(want, c.index, parsed.entries[0])
	}
	isRight := func(content string) bool {
		got, err := parseDocument(content)
		if err != nil || !reflect.DeepEqual(got.entries, want) && len(want) > 0 {
			return false
		}
		for key, value := range doc.data {
			if key != "deployments" && !reflect.DeepEqual(got.data[key], value) {
				return false
			}
		}
		return true
	}
	if content := doc.splice(changes); isRight(content) {
		return content, nil
	}
	if doc.list != nil {
		doc.list.Kind, doc.list.Tag, doc.list.Style = yaml.SequenceNode, "", 0
		for i, c := range changes {
			doc.list.Content = put(doc.list.Content, c.index, nodes[i])
		}
		if content, err := dump(&doc.root); err == nil && isRight(content) {
			return content, nil
		}
	}
	return "", errors.New("the new entries would alter other parts of it, perhaps through a YAML anchor; generate into an empty folder and copy them over")
}

func put[T any](list []T, index int, item T) []T {
	if index < 0 {
		return append(list, item)
	}
	list[index] = item
	return list
}

func (doc *document) splice(changes []change) string {
	lines := slices.Clone(doc.lines)
	last, indent := len(lines)-1, "  "
	switch {
	case len(changes) == 0:
	case doc.key == nil:
		lines[last] += "\ndeployments:\n"
	case doc.isBlockList():
		_, last, indent = doc.span(len(doc.entries) - 1)
		last--
	default:
		last = doc.key.Line - 1
		key, value, _ := strings.Cut(lines[last], ":")
		lines[last] = key + ":\n"
		if _, comment, found := strings.Cut(value, " #"); found {
			lines[last] = key + ": #" + comment
		}
	}
	var added strings.Builder
	for _, c := range changes {
		indented := indent + strings.ReplaceAll(strings.TrimSuffix(c.text, "\n"), "\n", "\n"+indent) + "\n"
		if c.index >= 0 && doc.isBlockList() {
			start, end, _ := doc.span(c.index)
			clear(lines[start:end])
			lines[start] = indented
			continue
		}
		if added.Len() > 0 || doc.isBlockList() {
			added.WriteString("\n")
		}
		added.WriteString(indented)
	}
	lines[last] += added.String()
	return strings.Join(lines, "")
}
