package reader

import (
	"slices"

	"dagwright/internal/catalog"
	"dagwright/internal/python/eval"
)

// templating says whether Airflow renders an argument, and so follows the outputs in it.
type templating uint8

const (
	notTemplated templating = iota
	maybeTemplated
	// convertedFirst is templated, but some version turns a list or dict into objects that hide the outputs in it.
	convertedFirst
	templated
)

// ownNames returns a sequence of names that the user's class, or the instance, sets.
// They are not sure if any part is unknown.
func (s *session) ownNames(t *task, attribute string) (names []string, own, sure bool) {
	v := t.object.Attrs.Lookup(attribute)
	if v == nil {
		// Code may also assign to the attribute of one of Airflow's classes.
		declared, owner := t.class.Lookup(attribute)
		if v = declared; owner != nil && owner.IsNative() {
			v = s.in.FindAttr(owner, attribute)
		}
		if owner == nil || (owner.IsNative() && v == declared) {
			return nil, false, true
		}
	}
	if name, ok := text(v); ok {
		return []string{name}, true, true
	}
	var items []eval.Value
	switch v := eval.Plain(v).(type) {
	case *eval.Tuple:
		items, sure = v.Items, true
	case *eval.List:
		list, rest := v.Items()
		items, sure = list, rest == nil
	case *eval.Set:
		set, rest := v.Items()
		items, sure = set, rest == nil
	}
	for _, item := range items {
		// A set's members come in no known order: each item is one of them all.
		if u, ok := item.(*eval.Unknown); ok && u.OneOf && len(u.Holds) == len(items) {
			item = u.Holds[len(names)]
		}
		name, ok := text(item)
		names, sure = append(names, name), sure && ok
	}
	return names, true, sure
}

func (s *session) templatingOf(t *task) func(name string) templating {
	op := operatorOf(t.class)
	fields, own, sure := s.ownNames(t, "template_fields")
	return func(name string) templating {
		listed := slices.Contains(fields, name)
		switch {
		case op.MaybeTemplated.Has(name) && op.Templated.Has(name) && (listed || !own):
			return convertedFirst
		case op.MaybeTemplated.Has(name) && (listed || !own):
			return maybeTemplated
		case listed, !own && op.Templated.Has(name):
			return templated
		case !sure, name == "**", op.unlisted && !catalog.BaseOperator().Accepts(name):
			return maybeTemplated
		}
		return notTemplated
	}
}
