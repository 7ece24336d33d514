package validate

import (
	"context"
	"path"
	"slices"
	"strings"

	"dagwright/internal/migrate/prefect/compare"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

// FlowPrefix stands before the name of a flow's function in what is read, so that it hides no pipeline.
const FlowPrefix = "_flow_"

// ReadPipelines reads a file whose flows run pipelines of the support package. It
// returns nil for any other file. The caller closes the result's repository.
// In what is read, a flow is a plain function, which adds the arguments of its pipeline's run to the list flowsteps.handed.
//
// The reader does the work: for it, the support package is replaced by one that
// passes on Airflow's names, so that the pipelines come back as DAGs. Edits to
// the support package itself are therefore not seen.
func ReadPipelines(ctx context.Context, r Request) (*compare.Pipelines, error) {
	found := &compare.Pipelines{Tree: r.Flow, NewName: newName, Ignores: ignores}
	var edits []rewrite.Edit
	replace := func(span syntax.Span, first, last string) { // keeps the numbers of the lines
		lines := strings.Repeat("\n", r.Flow.File.Line(span.End)-r.Flow.File.Line(span.Start))
		edits = append(edits, rewrite.Edit{Span: span, Text: first + lines + last})
	}
	for _, statement := range r.Flow.Body {
		if function, ok := statement.(*syntax.FunctionDef); ok {
			if flow, ok := pipelineFlow(r.Flow, function); ok {
				found.Flows = append(found.Flows, flow)
				replace(function.Decorators[0].Range(), "(lambda function: function", ")")
				replace(function.NameSpan, FlowPrefix+function.Name, "")
				replace(flow.Run.Func.Range(), "(__import__('flowsteps').hand", ")")
			}
		} else if isForPrefect(statement, found) {
			replace(syntax.Extent(statement), "pass", "")
		}
	}
	if len(found.Flows) == 0 {
		return nil, nil
	}
	declarations, err := rewrite.Apply(r.Flow.File, r.Flow.Span, edits)
	if err != nil {
		return nil, err
	}
	files := airflowInDisguise()
	files[r.FlowFile] = []byte(declarations)
	snapshot, err := repo.OpenFS(r.Project, r.FlowFile, repo.Options{Root: flow.ProjectRoot, PythonPath: []string{disguiseFolder, "."}, Unsaved: files})
	if err != nil {
		return nil, err
	}
	// The disguise imports names of both major versions.
	if found.Read, err = reader.Read(ctx, snapshot, reader.Options{Variables: r.Reading.Variables, Env: r.Reading.Env, Keep: r.Reading.Keep}); err != nil {
		snapshot.Close()
		return nil, err
	}
	for i, flow := range found.Flows {
		for _, d := range found.Read.DAGs {
			isDeclaredThere := d.Place.File == path.Base(r.FlowFile) && d.Place.Line == flow.PipelineLine
			if flow.PipelineLine > 0 && (len(found.Read.DAGs) == 1 || isDeclaredThere) {
				found.Flows[i].Pipeline = d.ID
			}
		}
	}
	return found, nil
}

// isForPrefect reports whether a statement is no part of the declarations, and notes what it says.
func isForPrefect(statement syntax.Stmt, found *compare.Pipelines) bool {
	switch n := statement.(type) {
	case *syntax.ExprStmt:
		call, ok := n.Value.(*syntax.Call)
		if ok && syntax.LastName(call.Func) == "bridge" && len(call.Keywords) > 0 {
			found.BridgeLines, found.Marks = append(found.BridgeLines, found.Tree.File.Line(n.Start)), append(found.Marks, call)
			return true
		}
		if ok = ok && syntax.LastName(call.Func) == "manual" && len(call.Args) == 2; ok {
			found.ManualLines, found.Marks = append(found.ManualLines, found.Tree.File.Line(n.Start)), append(found.Marks, call)
		}
		return ok
	case *syntax.Assign:
		if call, ok := n.Value.(*syntax.Call); ok && strings.HasPrefix(syntax.LastName(call.Func), "unconverted") {
			found.BridgeLines = append(found.BridgeLines, found.Tree.File.Line(n.Start))
		}
	}
	return false
}

// pipelineFlow recognises a decorated function that has one call PIPELINE.run(..., airflow=N).
func pipelineFlow(tree *syntax.Module, function *syntax.FunctionDef) (flow compare.PipelineFlow, ok bool) {
	var runs []*syntax.Call
	syntax.Inspect(function, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.Call); ok && slices.ContainsFunc(call.Keywords, func(k *syntax.Keyword) bool { return k.Name == "airflow" }) {
			runs = append(runs, call)
		}
		return true
	})
	if len(runs) != 1 || len(function.Decorators) == 0 {
		return flow, false
	}
	method, ok := runs[0].Func.(*syntax.Attribute)
	if !ok || method.Attr != "run" {
		return flow, false
	}
	flow = compare.PipelineFlow{Name: function.Name, Function: function, Run: runs[0]}
	if decorator, ok := function.Decorators[0].(*syntax.Call); ok {
		if name, ok := syntax.StringOf(decorator.Argument(-1, "name")); ok {
			flow.Name = name
		}
	}
	flow.Receiver = tree.File.Slice(method.Value.Range())
	if named, ok := method.Value.(*syntax.Call); ok && len(named.Args) == 1 {
		flow.Pipeline, _ = syntax.StringOf(named.Args[0])
	} else if value := resolve.Of(tree).Binding(method.Value).Value(); value != nil {
		flow.PipelineLine = tree.File.Line(value.Range().Start)
	}
	return flow, true
}
