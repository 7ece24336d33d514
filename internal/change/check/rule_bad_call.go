package check

import (
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/prose"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

func badCall() *Rule {
	return &Rule{
		Name: "bad-call", Severity: Error,
		Summary: "A task's callable or callback, or a function of yours that it calls, does not get the arguments that it takes; or a task calls a @task function.",
		Why:     "The task fails with a TypeError. A @task function that is called inside a task does not run.",
		Fix:     "Give the arguments, in op_kwargs for a PythonOperator. Call a @task function's own code as NAME.function(...).",
		find:    findBadCalls,
	}
}

func findBadCalls(p *pass) {
	for t := range p.tasks() {
		p.checkCallable(t)
		p.checkCallbacks(t.Arguments, func(place dag.Place) site { return reachedFrom(t, place) })
	}
	for _, d := range p.DAGs {
		p.checkCallbacks(d.Arguments, func(place dag.Place) site { return within(d, place) })
	}
	for _, r := range p.code.Reached() {
		for _, call := range r.OwnCalls() {
			if problem := misfitOfCall(r.Body, call); problem != "" && !isHandled(r.Names(), call, "TypeError") {
				p.report(reachedFrom(r.Task, r.Place(call)), "%s", problem)
			}
		}
	}
}

// A signature is the parameters of a function, less self.
type signature struct {
	*syntax.Arguments
	name       string
	positional []*syntax.Arg
	isMethod   bool
	isTask     bool
}

// signatureOf fails for a function whose decorators may change what it takes.
func signatureOf(names *resolve.Module, function syntax.Node) (s signature, known bool) {
	switch f := function.(type) {
	case *syntax.Lambda:
		s = signature{Arguments: f.Args, name: "the lambda"}
	case *syntax.FunctionDef:
		s = signature{Arguments: f.Args, name: f.Name + "()"}
		first := slices.Concat(f.Args.PosOnly, f.Args.Args)
		s.isMethod = len(first) > 0 && (first[0].Name == "self" || first[0].Name == "cls")
		for _, decorator := range f.Decorators {
			if call, ok := decorator.(*syntax.Call); ok {
				decorator = call.Func
			}
			name := names.Qualified(decorator)
			if strings.HasPrefix(name, "airflow.") && strings.Contains(name+".", ".task.") {
				s.isTask = true
			} else if name != "builtins.staticmethod" && name != "builtins.classmethod" {
				return s, false
			}
		}
	default:
		return s, false
	}
	if s.positional = slices.Concat(s.PosOnly, s.Args); s.isMethod {
		s.positional = s.positional[1:]
	}
	return s, true
}

func (s signature) names() (names []string) {
	for _, param := range slices.Concat(s.positional, s.KwOnly) {
		names = append(names, param.Name)
	}
	return names
}

// misfit says why the function cannot be called so, or gives "". mayGet, if not nil, tells the keywords that may come from elsewhere.
func (s signature) misfit(positional int, keywords []string, mayGet func(name string) bool) string {
	if positional > len(s.positional) && s.VarArg == nil {
		return fmt.Sprintf("%s takes %s by position, and is given %d", s.name, prose.Count(len(s.positional), "argument"), positional)
	}
	names := s.names()
	for _, keyword := range keywords {
		if i := slices.Index(names, keyword); i < 0 && s.KwArg == nil {
			return fmt.Sprintf("%s takes no argument %q%s", s.name, keyword, didYouMean(keyword, names))
		} else if i >= len(s.PosOnly) && i < min(positional, len(s.positional)) {
			return fmt.Sprintf("%s is given %s twice", s.name, keyword)
		}
	}
	var missing []string
	for _, param := range slices.Concat(s.positional[min(positional, len(s.positional)):], s.KwOnly) {
		if param.Default == nil && !slices.Contains(keywords, param.Name) && (mayGet == nil || !mayGet(param.Name)) {
			missing = append(missing, param.Name)
		}
	}
	if missing != nil {
		return fmt.Sprintf("%s is not given %s", s.name, strings.Join(missing, ", "))
	}
	return ""
}

func anyName(string) bool { return true }

func misfitOfCall(b *taskcode.Body, call *syntax.Call) string {
	names, function := b.Names(), b.Nested(call)
	if callee := b.Callee(call); callee != nil && !callee.IsPartial() {
		names, function = callee.Names(), callee.Node
	}
	s, known := signatureOf(names, function)
	if !known || s.isMethod && passesSelf(b, call, s) {
		return ""
	}
	if s.isTask && taskcode.Method(call) != "function" && b.IsTaskFunction(call.Func) {
		return s.name + " is a @task, so calling it inside a task makes an operator and runs nothing"
	}
	var keywords []string
	var mayGet func(string) bool
	positional := len(call.Args)
	if i := slices.IndexFunc(call.Args, func(e syntax.Expr) bool { _, starred := e.(*syntax.Starred); return starred }); i >= 0 {
		positional, mayGet = i, anyName
	}
	for _, k := range call.Keywords {
		if k.Name == "" {
			mayGet = anyName
		} else {
			keywords = append(keywords, k.Name)
		}
	}
	return s.misfit(positional, keywords, mayGet)
}

// passesSelf reports whether a call may give self itself: of a plain function that names a parameter so, or of a method through its class.
func passesSelf(b *taskcode.Body, call *syntax.Call, s signature) bool {
	method, isAttribute := call.Func.(*syntax.Attribute)
	if s.name == "__init__()" {
		return isAttribute && method.Attr == "__init__"
	} else if !isAttribute {
		return true
	}
	owner := b.Values(method.Value)[0]
	return owner.Kind == dag.KindCallable || owner.Doubt != nil && owner.Doubt.Name != ""
}

// passesContext reports whether Airflow's own code calls the task's callable, with the context and op_kwargs that it asks for.
func (p *pass) passesContext(t task) bool {
	operator := p.Operator(t.Task)
	isPython := t.Is("PythonOperator") || t.Is("PythonSensor") || t.Decorator == "task" || t.Decorator == "task.bash"
	return isPython && operator.Class != nil && len(operator.Own) == 0 && t.Arguments.Get("**") == nil
}

func isContextKey(name string) bool {
	lifetime, _ := catalog.ContextKey(name)
	return lifetime != ""
}

func (p *pass) checkCallable(t task) {
	b := t.Callable()
	if b == nil || !p.passesContext(t) {
		return
	}
	s, known := signatureOf(b.Names(), b.Node)
	if _, isBound := b.Function.Receiver(); !known || s.isMethod != isBound {
		return
	}
	args, kwargs, complete := b.Given()
	mayGet := isContextKey
	if !complete {
		mayGet = anyName
	}
	if slices.ContainsFunc(args, func(v dag.Value) bool { return v.Kind == dag.KindUnknown }) && !complete {
		args = nil // one of them stands for any number
	}
	for _, param := range slices.Concat(s.positional, s.KwOnly) {
		_, always := catalog.ContextKey(param.Name)
		if c, isConstant := param.Default.(*syntax.Constant); t.Decorator != "" && always && isConstant && c.Kind != syntax.None {
			p.report(reachedFrom(t, b.Place(param)), "%s is a key of the context, so Airflow refuses any default for it but None", param.Name)
		}
	}
	// A PythonOperator drops the op_kwargs that the function does not take, where @task refuses them.
	var keywords, dropped []string
	for _, k := range kwargs {
		if t.Decorator == "" && !slices.Contains(s.names(), k.Name) {
			dropped = append(dropped, k.Name)
		} else if k.Name != "**" {
			keywords = append(keywords, k.Name)
		}
	}
	if problem := s.misfit(len(args), keywords, mayGet); problem != "" {
		if dropped != nil {
			problem += "; op_kwargs has " + strings.Join(dropped, ", ")
		}
		p.report(callOf(t), "%s", problem)
	}
}

// checkCallbacks is for those that Airflow calls with the context alone.
func (p *pass) checkCallbacks(arguments dag.Arguments, reached func(dag.Place) site) {
	for i := range arguments {
		a := &arguments[i]
		if !isCallback(a.Name) {
			continue
		}
		for _, v := range append([]dag.Value{a.Value}, a.Value.Items...) {
			b := p.code.Function(v)
			if b == nil || b.IsPartial() || a.Value.Kind == dag.KindObject {
				continue
			}
			if s, known := signatureOf(b.Names(), b.Node); known && !s.isTask {
				if problem := s.misfit(1, nil, nil); problem != "" {
					p.report(reached(a.Written), "Airflow calls %s with the context alone, and %s", a.Name, problem)
				}
			}
		}
	}
}

func isCallback(name string) bool {
	return strings.HasSuffix(name, "_callback") && strings.HasPrefix(name, "on_") && catalog.BaseOperator().Accepts(name)
}
