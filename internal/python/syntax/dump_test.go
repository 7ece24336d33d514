package syntax_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

// dump writes a tree in the notation of testdata/oracle.py.
func dump(v reflect.Value, withSpan bool) string {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() {
			return "None"
		}
		return dump(v.Elem(), withSpan)
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = dump(v.Index(i), withSpan)
		}
		return "[" + strings.Join(items, " ") + "]"
	case reflect.Struct:
		return dumpNode(v, withSpan)
	}
	switch value := v.Interface().(type) {
	case syntax.Op:
		return strings.Fields(`- Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv
			And Or Invert Not UAdd USub Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn`)[value]
	case syntax.Context:
		return []string{"Load", "Store", "Del"}[value]
	}
	return fmt.Sprint(v.Interface())
}

func dumpNode(v reflect.Value, withSpan bool) string {
	node := v.Addr().Interface().(syntax.Node)
	var parts []string
	switch n := node.(type) {
	case *syntax.Constant:
		parts = []string{dumpLiteral(n)}
	case *syntax.MatchSingleton:
		parts = []string{dumpLiteral(&syntax.Constant{Kind: n.Kind})}
	case *syntax.JoinedStr:
		parts = dumpStringParts(n.Values)
	case *syntax.TemplateStr:
		parts = dumpStringParts(n.Values)
	case *syntax.Arguments, *syntax.WithItem, *syntax.Comprehension, *syntax.MatchCase:
		parts, withSpan = dumpFields(v), false // CPython gives these no position
	default:
		parts = dumpFields(v)
	}
	name := strings.ToLower(v.Type().Name())
	if withSpan {
		name += fmt.Sprintf("@%d-%d", node.Range().Start, node.Range().End)
	}
	return name + "(" + strings.Join(parts, " ") + ")"
}

func dumpFields(v reflect.Value) []string {
	var parts []string
	for field, value := range v.Fields() {
		switch name := strings.ToLower(field.Name); {
		case value.IsZero(), strings.HasSuffix(name, "span"), name == "lparen", name == "generator", name == "parenthesized", name == "number":
		case value.Kind() == reflect.Bool:
			parts = append(parts, name)
		default:
			parts = append(parts, name+"="+dump(value, true))
		}
	}
	slices.Sort(parts)
	return parts
}

// dumpStringParts leaves out the spans of texts, which differ between releases of CPython.
func dumpStringParts(values []syntax.Expr) []string {
	if len(values) == 0 {
		return nil
	}
	var items []string
	for _, value := range values {
		_, isText := value.(*syntax.Constant)
		items = append(items, dump(reflect.ValueOf(value), !isText))
	}
	return []string{"values=[" + strings.Join(items, " ") + "]"}
}

func dumpLiteral(n *syntax.Constant) string {
	switch n.Kind {
	case syntax.Str:
		return fmt.Sprintf("Str:%x", n.Str)
	case syntax.Bytes:
		return fmt.Sprintf("Bytes:%x", n.Str)
	case syntax.Int:
		return fmt.Sprint(n.Int)
	case syntax.BigInt:
		return n.Str
	case syntax.Float:
		return fmt.Sprintf("Float:%016x", math.Float64bits(n.Float))
	case syntax.Imaginary:
		return fmt.Sprintf("Imaginary:%016x", math.Float64bits(n.Float))
	default:
		return []string{"None", "True", "False", "Ellipsis"}[n.Kind]
	}
}
