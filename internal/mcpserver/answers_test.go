package mcpserver_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log/slog"
	"path"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"dagwright/internal/golden"
	"dagwright/internal/ops"
)

// The page is made from the results' Go types, so a field's comment is its key's documentation.
func TestThePageOfAnswers(t *testing.T) {
	page := &answerPage{t: t, shown: map[reflect.Type]string{}, packages: map[string]*declared{}}
	page.text = golden.Page("Answers", "The JSON that each [tool](tools.md) returns, and that its [command](commands.md) prints with `--json`. Empty keys may be left out,\n"+
		"and later releases may add keys and values. An object that several tools share is described under the first.\n"+
		"Over MCP, an answer that was cut to size gains `shortened`, which says what it lacks. The errors of the migration tools have `error`.\n"+
		"`chain --events` prints one `{type, message, activity, run}` a line, where `run` is the answer so far and `type` is `run_started`,\n"+
		"`step_started`, `activity`, `progress`, `notice`, `step_finished` or `run_finished`.")
	page.section("Errors", reflect.TypeFor[ops.Error]())
	for _, tool := range ops.NewService(ops.Config{Log: slog.New(slog.DiscardHandler)}).Tools(ops.Toolsets()) {
		run, _ := reflect.TypeOf(tool).FieldByName("Run")
		page.section(tool.Describe().Name, run.Type.Out(0))
	}
	golden.Check(t, "../../docs/answers.md", page.text.String())
}

type answerPage struct {
	t        *testing.T
	text     *strings.Builder
	shown    map[reflect.Type]string // where each object or set of values was described
	packages map[string]*declared
	title    string
}

// declared is what a package's source says of its types.
type declared struct {
	fields map[string]string   // comments, by TYPE.FIELD
	values map[string][]string // string constants with their comments, by type
}

func (p *answerPage) section(title string, result reflect.Type) {
	p.title = title
	fmt.Fprintf(p.text, "\n## %s\n\n", title)
	if result, _ = element(result); result.Kind() != reflect.Struct {
		p.text.WriteString("Airflow's own record.\n")
		return
	}
	p.object("", result)
}

// object lists a struct's keys. Those that need no explanation share the last line.
func (p *answerPage) object(indent string, object reflect.Type) {
	var plain []string
	for _, field := range reflect.VisibleFields(object) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" || hidden(object, field) {
			continue
		}
		inner, suffix := element(field.Type)
		name, comment := "`"+key+suffix+"`", p.comment(object, field, key)
		values := p.declared(inner).values[inner.Name()]
		nested := inner.Kind() == reflect.Struct && !inner.Implements(reflect.TypeFor[json.Marshaler]())
		if where, isShown := p.shown[inner]; isShown {
			comment, values, nested = strings.TrimSpace(comment+" As "+where+"."), nil, false
		} else if nested || values != nil {
			p.shown[inner] = fmt.Sprintf("`%s` in [%s](#%s)", key, p.title, strings.ToLower(p.title))
		}
		if comment == "" && !nested && values == nil {
			plain = append(plain, name)
			continue
		}
		fmt.Fprintf(p.text, "%s- %s\n", indent, strings.TrimSuffix(name+": "+comment, ": "))
		for _, value := range values {
			fmt.Fprintf(p.text, "%s  - %s\n", indent, value)
		}
		if nested {
			p.object(indent+"  ", inner)
		}
	}
	if plain != nil {
		fmt.Fprintf(p.text, "%s- %s\n", indent, strings.Join(plain, ", "))
	}
}

// hidden reports whether a field is promoted from a struct that JSON does not flatten.
func hidden(object reflect.Type, field reflect.StructField) bool {
	return len(field.Index) > 1 && object.Field(field.Index[0]).Tag.Get("json") != ""
}

// element is the type inside any pointers, lists and maps, and a suffix that shows those.
func element(t reflect.Type) (inner reflect.Type, suffix string) {
	for {
		switch {
		case t == reflect.TypeFor[json.RawMessage]():
			return t, suffix
		case t.Kind() == reflect.Slice:
			suffix += "[]"
		case t.Kind() == reflect.Map:
			suffix += "{}"
		case t.Kind() != reflect.Pointer:
			return t, suffix
		}
		t = t.Elem()
	}
}

// comment is a field's comment, with the keys of its object in place of their Go names.
func (p *answerPage) comment(object reflect.Type, field reflect.StructField, key string) string {
	owner := object
	if depth := len(field.Index) - 1; depth > 0 {
		owner, _ = element(object.FieldByIndex(field.Index[:depth]).Type)
	}
	name, _, _ := strings.Cut(owner.Name(), "[")
	text := p.declared(owner).fields[name+"."+field.Name]
	words := strings.Fields(withoutSubject(text, field.Name))
	for i, word := range words {
		bare := strings.TrimRight(word, ".,;:")
		isPlainWord := strings.TrimSuffix(bare, "s") == "DAG" || (i == 0 && bare != field.Name)
		if other, isField := owner.FieldByName(bare); isField && other.IsExported() && other.Tag.Get("json") != "-" && !isPlainWord {
			otherKey, _, _ := strings.Cut(other.Tag.Get("json"), ",")
			words[i] = "`" + cmp.Or(otherKey, key) + "`" + word[len(bare):]
		}
	}
	return sentence(strings.Join(words, " "))
}

// withoutSubject drops the name that a Go comment starts with, where the rest stands alone.
func withoutSubject(comment, name string) string {
	rest, isSubject := strings.CutPrefix(comment, name+" ")
	if !isSubject || strings.HasPrefix(rest, "and ") {
		return comment
	}
	return strings.TrimPrefix(strings.TrimPrefix(rest, "is "), "are ")
}

func sentence(text string) string {
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSuffix(text, "."), "<", `\<`) + "."
}

func (p *answerPage) declared(t reflect.Type) *declared {
	if known := p.packages[t.PkgPath()]; known != nil {
		return known
	}
	found := &declared{fields: map[string]string{}, values: map[string][]string{}}
	p.packages[t.PkgPath()] = found
	folder, isOurs := strings.CutPrefix(t.PkgPath(), "dagwright/")
	if !isOurs {
		return found
	}
	files, _ := filepath.Glob(path.Join("../..", folder, "*.go")) // the pattern is well formed
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			p.t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch spec := node.(type) {
			case *ast.TypeSpec:
				found.addFields(spec)
			case *ast.ValueSpec:
				found.addValue(spec)
			}
		}
	}
	return found
}

func (d *declared) addFields(spec *ast.TypeSpec) {
	object, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return
	}
	for _, field := range object.Fields.List {
		for _, name := range field.Names {
			d.fields[spec.Name.Name+"."+name.Name] = cmp.Or(field.Doc.Text(), field.Comment.Text())
		}
	}
}

func (d *declared) addValue(spec *ast.ValueSpec) {
	kind, isNamed := spec.Type.(*ast.Ident)
	if !isNamed || len(spec.Values) != 1 {
		return
	}
	literal, isLiteral := spec.Values[0].(*ast.BasicLit)
	if !isLiteral || literal.Kind != token.STRING || literal.Value == `""` {
		return
	}
	value, _ := strconv.Unquote(literal.Value) // the parser has checked it
	comment := sentence(withoutSubject(cmp.Or(spec.Doc.Text(), spec.Comment.Text()), spec.Names[0].Name))
	d.values[kind.Name] = append(d.values[kind.Name], strings.TrimSuffix("`\""+value+"\"`: "+comment, ": "))
}
