package check

import (
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

func removedFeature() *Rule {
	return &Rule{
		Name: "removed-feature", Severity: Warning, Upgrade: true,
		Summary: "The code relies on SLAs, a plugin's Flask views or version 1 of the REST API, none of which Airflow 3 has.",
		Why:     "Nobody hears of a late run again, the plugin's pages are gone, or the request fails.",
		Fix: "In place of an SLA, give the DAG deadline=DeadlineAlert(...), which Airflow 3.1 added; it times the whole run, not a task. " +
			"For a plugin's views, install the FAB provider, or use fastapi_apps. Send requests to /api/v2, with a token from /auth/token.",
		find: across(func(c *crossing) {
			for _, d := range c.DAGs {
				c.reportSLA(d, d.Arguments.Get("sla_miss_callback"))
				for _, t := range d.Tasks {
					c.reportSLA(d, t.Arguments.Get("sla"))
				}
			}
			for _, f := range c.files {
				if f.old && f.mentions("AirflowPlugin") {
					each(f.tree, func(class *syntax.ClassDef) { c.reportViews(f, class) })
				}
				if f.old && f.mentions(oldAPIs()...) {
					c.reportOldAPI(f)
				}
			}
		}),
	}
}

func (c *crossing) reportSLA(d *dag.DAG, a *dag.Argument) {
	if a == nil || a.Value.Kind == dag.KindNone {
		return
	}
	at := within(d, a.Place)
	if a.Written.File != "" && a.Via != "" {
		at = within(d, a.Written)
	}
	c.report(at, "Airflow 3 ignores %s, as it has no SLAs", a.Name).affects(d)
}

func (c *crossing) reportViews(f *pyFile, class *syntax.ClassDef) {
	if !slices.ContainsFunc(class.Bases, func(base syntax.Expr) bool { return strings.HasSuffix(calleeOf(f, base), ".AirflowPlugin") }) {
		return
	}
	for _, name := range []string{"appbuilder_views", "appbuilder_menu_items", "flask_blueprints"} {
		if value := f.names().Scope(class).Variables[name].Value(); value != nil && f.text(value) != "[]" {
			c.report(f.at(value), "Airflow 3 shows a plugin's %s only with the FAB provider", name)
			return
		}
	}
}

// oldAPIs are the paths that can only be those of Airflow 2's REST APIs.
func oldAPIs() []string {
	return []string{"api/v1/dags", "api/v1/importErrors", "api/experimental/dags"}
}

// reportOldAPI gives a file one finding.
func (c *crossing) reportOldAPI(f *pyFile) {
	isReported := false
	each(f.tree, func(text *syntax.Constant) {
		_, isDocstring := f.names().Parent(text).(*syntax.ExprStmt)
		for _, path := range oldAPIs() {
			if !isReported && !isDocstring && strings.Contains(text.Str, path) {
				isReported = true
				c.report(f.at(text), "Airflow 3 does not serve %s; its REST API is at api/v2, and takes a token", path).affects(f.dags...)
			}
		}
	})
}
