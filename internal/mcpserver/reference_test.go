package mcpserver_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"dagwright/internal/golden"
	"dagwright/internal/ops"
)

func TestThePageOfTools(t *testing.T) {
	service := ops.NewService(ops.Config{Log: slog.New(slog.DiscardHandler)})
	page := golden.Page("Tools", "What [the MCP server](server.md) offers, in the words that an agent is given. Required parameters are in bold.\n"+
		"Every answer is one JSON object with a `request_id`, and [secrets masked](limits.md#secrets).")
	effects := map[ops.Effect]string{ops.Reads: "Only reads", ops.WritesFiles: "Writes files", ops.ChangesAirflow: "Changes Airflow"}
	var sections strings.Builder
	page.WriteString("\n| Toolset | Tools | Prompts |\n|---|---|---|\n")
	for _, set := range ops.Toolsets() {
		var tools, prompts []string
		for _, tool := range service.Tools([]ops.Toolset{set}) {
			about := tool.Describe()
			schema, err := tool.InputSchema()
			if err != nil {
				t.Fatal(err)
			}
			tools = append(tools, fmt.Sprintf("[`%s`](#%[1]s)", about.Name))
			fmt.Fprintf(&sections, "\n## %s\n\n*%s.* %s\n", about.Name, effects[about.Effect], about.Description)
			if rows := parameterRows("", schema); rows != "" {
				sections.WriteString("\n| Parameter | Type | Meaning |\n|---|---|---|\n" + rows)
			}
		}
		for _, prompt := range ops.Prompts([]ops.Toolset{set}) {
			prompts = append(prompts, "`"+prompt.Name+"`")
		}
		page.WriteString(golden.Row("`"+string(set)+"`", strings.Join(tools, ", "), strings.Join(prompts, ", ")))
	}
	golden.Check(t, "../../docs/tools.md", page.String()+sections.String())
}

func parameterRows(prefix string, object *jsonschema.Schema) string {
	var rows strings.Builder
	for _, name := range object.PropertyOrder {
		p := object.Properties[name]
		shown, kind := "`"+prefix+name+"`", cmp.Or(p.Type, "any")
		if slices.Contains(object.Required, name) {
			shown = "**" + shown + "**"
		}
		if len(p.Enum) > 0 {
			kind = strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Enum), "[]"), " ", ", ")
		}
		if p.Default != nil {
			kind += "; default " + strings.Trim(string(p.Default), `"`)
		}
		rows.WriteString(golden.Row(shown, kind, p.Description))
		if p.Items != nil {
			rows.WriteString(parameterRows(prefix+name+"[].", p.Items))
		}
	}
	return rows.String()
}
