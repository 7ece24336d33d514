package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

// A contextUse is a place that asks for a key of the context, or for a member of one.
type contextUse struct {
	// path is as in [taskcode.Use].
	path string
	dags []*dag.DAG
	old  bool
	// next is the member that is then taken from it, and argument the source of the first that it is called with.
	next, argument string
	inTemplate     bool
}

// A contextJudge says whether a use is at fault.
type contextJudge func(contextUse) (verdict, bool)

// siteOfUse holds a guess only if no DAG file shows how the function is really called.
func siteOfUse(f *pyFile, u *taskcode.Use) site {
	at := f.at(u.Node)
	if u.Owners == nil {
		at.suspicion = suspicionOf(guessedEntry, u.Guess, "")
	}
	return at
}

const guessedEntry = "takes the context"

// judgeContext reports and fixes the faulty uses in Python and in templates.
func (c *crossing) judgeContext(judge contextJudge) {
	for _, u := range c.flow().Uses {
		f := c.byName[u.File]
		use := contextUse{path: u.Path, next: syntax.LastName(f.names().Parent(u.Node))}
		use.dags, use.old = c.dagsOf(u.Owners, f)
		if u.Path == "" {
			c.judgeWhole(judge, f, u, use)
			continue
		}
		call, _ := f.names().Parent(u.Node).(*syntax.Call)
		if call != nil && len(call.Args) > 0 {
			use.argument = f.text(call.Args[0])
		}
		if v, isFault := judge(use); u.Taken && isFault && (use.old || u.Owners != nil) && !isProvidedFor(f, u, use.old) {
			found := c.report(siteOfUse(f, u), "%s", v.message).affects(use.dags...)
			if param, ok := u.Node.(*syntax.Arg); ok {
				c.fixParameter(found, f, u, param, v.formula)
			} else if !v.isCall {
				c.fixExpression(found, f, u, u.Node, v.formula)
			} else if call != nil && call.Func == u.Node {
				c.fixExpression(found, f, u, call, v.formula)
			}
		}
	}
	for _, s := range c.templates() {
		s.walk(func(x, parent *jinja.Expr) { c.judgeInTemplate(judge, s, x, parent) })
	}
}

var newWay = regexp.MustCompile(`logical_date|data_interval|run_after|run_interval|airflow_conf|asset_events`)

// isProvidedFor reports whether the code has something to fall back on. In an old file, only a part of the new context will do.
func isProvidedFor(f *pyFile, u *taskcode.Use, old bool) bool {
	fallsBack := func(e syntax.Node) bool {
		return e != nil && newWay.MatchString(strings.Replace(f.text(e), f.text(u.Node), "", 1))
	}
	switch n := u.Node.(type) {
	case *syntax.Arg:
		return n.Default != nil && !old || slices.ContainsFunc(f.names().Binding(n).Binders[1:], func(b resolve.Binder) bool {
			_, isTested := f.names().Parent(b.Parent).(*syntax.If)
			_, isChoice := b.Value().(*syntax.BoolOp)
			return (isTested || isChoice) && newWay.MatchString(f.text(b.Parent)[len(n.Name):])
		})
	case *syntax.Call:
		isDateOfRun := !old && newWay.MatchString(f.text(n)) || !old && catalog.NeedsLogicalDate(u.Path)
		if len(n.Args) > 1 && (!old || newWay.MatchString(f.text(n.Args[len(n.Args)-1]))) || isDateOfRun {
			return true
		}
	case *syntax.Attribute:
		if !old && catalog.NeedsLogicalDate(n.Attr) {
			return true // it is None, which the code may expect
		}
	}
	either, _ := f.names().Parent(u.Node).(*syntax.BoolOp)
	_, isSubscript := u.Node.(*syntax.Subscript)
	return either != nil && either.Op == syntax.Or && !isSubscript && fallsBack(either)
}

// spell returns how a formula's keys are written where a use stands, or nil if one is out of reach.
func (c *crossing) spell(u *taskcode.Use, v formula, quote string) map[string]string {
	spelled := map[string]string{}
	for _, key := range v.keys() {
		if spelled[key] = c.flow().Spell(u, key, quote); spelled[key] != "" {
			continue
		}
		// Only a running task has a current context.
		if u.Owners == nil || slices.ContainsFunc(u.Owners, func(t task) bool { return t.Task == nil || t.Callable() == nil }) {
			return nil
		}
		spelled[key] = "{+get_current_context}()[" + quote + key + quote + "]"
	}
	if u.Holder != nil {
		spelled["."] = u.Tree.File.Slice(u.Holder.Range())
	}
	return spelled
}

func (c *crossing) fixExpression(found *found, f *pyFile, u *taskcode.Use, n syntax.Node, v formula) {
	quote := quoteAt(f.names(), n)
	spelled := c.spell(u, v, quote)
	if v.text == "" || spelled == nil {
		return
	}
	_, key := taskcode.Entry(n)
	_, keyIsWritten := syntax.StringOf(key)
	member, isMember := n.(*syntax.Attribute)
	found.fix("Write it as Airflow 3 has it", func(e *editor) {
		switch edited := e.python(f.File); {
		case u.Given:
			edited.Replace(n.Range(), spelled["."]+".get("+f.text(key)+", "+v.python(edited, spelled, quote)+")")
		case keyIsWritten && v.key() != "" && !u.Lacks(v.key()):
			edited.ReplaceString(key, v.key())
		case isMember && v.attribute() != "":
			edited.RenameAttribute(member, v.attribute())
		case standsAlone(f, n):
			edited.Replace(n.Range(), bare(v.python(edited, spelled, quote)))
		default:
			edited.Replace(n.Range(), v.python(edited, spelled, quote))
		}
	})
}

// standsAlone reports whether any expression could take a node's place with no parentheses.
func standsAlone(f *pyFile, n syntax.Node) bool {
	switch parent := f.names().Parent(n).(type) {
	case *syntax.Assign, *syntax.Return, *syntax.If, *syntax.FormattedValue, *syntax.Dict:
		return true
	case *syntax.Keyword:
		return parent.Name != ""
	case *syntax.Call:
		return parent.Func != n
	}
	return false
}

// keysAsked returns the keys that are asked of the whole context by a test, a key that varies or a string's fields.
func keysAsked(f *pyFile, context syntax.Node) (keys []string) {
	var pattern, key syntax.Expr
	parent := f.names().Parent(context)
	switch n := parent.(type) {
	case *syntax.Keyword:
		if call, ok := f.names().Parent(n).(*syntax.Call); ok && n.Name == "" && taskcode.Method(call) == "format" {
			pattern = call.Func.(*syntax.Attribute).Value
		}
	case *syntax.Call:
		if taskcode.Method(n) == "format_map" {
			pattern = n.Func.(*syntax.Attribute).Value
		}
	case *syntax.BinOp:
		if n.Op == syntax.Mod && n.Right == context {
			pattern = n.Left
		}
	case *syntax.Compare:
		if n.Comparators[0] == context && (n.Ops[0] == syntax.In || n.Ops[0] == syntax.NotIn) {
			key = n.Left
		}
	case *syntax.Attribute:
		parent = f.names().Parent(n)
	}
	if mapping, varying := taskcode.Entry(parent); mapping == context && !holdsText(f, varying) {
		key = varying
	}
	if pattern == nil && key == nil {
		return nil
	}
	body := taskcode.Of(f.tree, f.tree)
	for _, v := range body.Values(cmp.Or(pattern, key)) {
		if key != nil {
			keys = append(keys, v.Text)
			continue
		}
		for _, field := range regexp.MustCompile(`(?:\{|%\()(\w+)`).FindAllStringSubmatch(v.Text, -1) {
			keys = append(keys, field[1])
		}
	}
	return keys
}

// judgeWhole gives the context back the keys that the code asks of it as a whole.
func (c *crossing) judgeWhole(judge contextJudge, f *pyFile, u *taskcode.Use, use contextUse) {
	fields, message := map[string]formula{}, ""
	var names []string
	test, isTest := f.names().Parent(u.Node).(*syntax.Compare)
	if isTest && !use.old {
		return
	}
	for _, use.path = range keysAsked(f, u.Node) {
		if v, isFault := judge(use); isFault && !slices.Contains(names, use.path) && !u.Supplies(use.path) {
			fields[use.path], names, message = v.formula, append(names, use.path), v.message
		}
	}
	if names == nil {
		return
	}
	found, quote, whole := c.report(siteOfUse(f, u), "%s", message).affects(use.dags...), quoteAt(f.names(), u.Node), *u
	whole.Holder, _ = u.Node.(syntax.Expr)
	if keys := fields[names[0]].keys(); isTest && isText(test.Left) && keys != nil {
		found.fix("Ask for "+keys[0], func(e *editor) { e.python(f.File).ReplaceString(test.Left, keys[0]) })
		return
	}
	if slices.ContainsFunc(names, func(name string) bool { return fields[name].text == "" || c.spell(&whole, fields[name], quote) == nil }) {
		return
	}
	found.fix("Add it to a copy of the context", func(e *editor) {
		edited, entries := e.python(f.File), ""
		for _, name := range names {
			entries += ", " + quote + name + quote + ": " + fields[name].python(edited, c.spell(&whole, fields[name], quote), quote)
		}
		edited.Wrap(u.Node, "{**", entries+"}")
	})
}

// templatePath returns the key, or the key and member, that an expression asks the context for, or "".
func templatePath(x *jinja.Expr) string {
	switch path := x.Path(); {
	case x.Kind == jinja.Name && x.Free && x.Values == nil:
		return taskcode.CanonicalKey(x.Text)
	case x.Kind == jinja.Member && len(path) == 2:
		return taskcode.CanonicalKey(path[0]) + "." + path[1]
	case x.Kind == jinja.Member && len(path) == 3 && path[1] == "dag":
		return "dag." + path[2]
	}
	return ""
}

func (c *crossing) judgeInTemplate(judge contextJudge, s *templateSource, x, parent *jinja.Expr) {
	use := contextUse{path: templatePath(x), dags: s.dags, old: s.old, inTemplate: true}
	isCalled := parent != nil && parent.Kind == jinja.Call && parent.Of == x
	if parent != nil && parent.Kind == jinja.Member {
		use.next = parent.Text
	} else if isCalled && len(parent.Args) > 0 {
		use.argument = s.text[parent.Args[0].Start:parent.Args[0].End]
	}
	v, isFault := judge(use)
	if use.path == "" || !isFault {
		return
	}
	hasIt := func(d *dag.DAG) bool { return hasMacro(d, use.path) && (!s.old || use.path == "conf") }
	isEither := parent != nil && slices.Contains(parent.Ops, "or") && x.Kind == jinja.Member && strings.Contains(s.text, "run_after")
	isGuarded := !s.old && (strings.Contains(s.text, " defined") || parent != nil && parent.Kind == jinja.Filter && parent.Text == "default")
	if isEither || isGuarded || s.dags != nil && !slices.ContainsFunc(s.dags, func(d *dag.DAG) bool { return !hasIt(d) }) {
		return
	}
	found := c.report(s.at(x.Start, x.End), "%s", v.message).affects(s.dags...)
	takesMacros := s.dags != nil && !slices.ContainsFunc(s.dags, isGenerated)
	if v.text == "" || v.isCall && !isCalled || v.extras() != nil && !takesMacros {
		return
	}
	if c.mayRenderItself(s) {
		v.formula = v.withMethod()
	}
	holder, replaced := "", x
	if x.Kind == jinja.Member {
		holder = s.text[x.Of.Start:x.Of.End]
	}
	if v.isCall {
		replaced = parent
	}
	found.fix("Write it as Airflow 3 has it", func(e *editor) {
		if text := v.jinja(holder, slices.Contains(s.Outputs, replaced)); text != use.path {
			s.replace(e, replaced, text)
		}
		for _, name := range v.extras() {
			c.addMacro(e, s.dags, name)
		}
	})
}

// mayRenderItself reports whether the code may give a template, which no task is seen to get, to a Jinja of its own.
func (c *crossing) mayRenderItself(s *templateSource) bool {
	return s.owners == nil && slices.ContainsFunc(c.files, func(f *pyFile) bool {
		isRelated := f.File == s.File || slices.ContainsFunc(s.dags, func(d *dag.DAG) bool { return slices.Contains(f.dags, d) })
		return isRelated && f.mentions("jinja2")
	})
}
