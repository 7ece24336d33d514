package convert

import (
	"cmp"
	"encoding/json"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/prose"
)

// SQLExecuteQueryOperator picks its hook by the type of its connection, which no DAG file states.

// translatedDatabases follows hook_for in flowsteps/databases.py.
const translatedDatabases = " postgres postgresql mysql sqlite snowflake "

// providerOfDatabase returns the package that serves a type of connection that runs SQL, or "".
func providerOfDatabase(kind string) string {
	const ownNames = " databricks exasol jdbc mysql odbc oracle postgres presto snowflake sqlite teradata trino vertica "
	name, isRenamed := map[string]string{
		"athena": "amazon", "redshift": "amazon", "bigquery": "google", "gcpbigquery": "google", "druid": "apache-druid",
		"hiveserver2": "apache-hive", "impala": "apache-impala", "mssql": "microsoft-mssql", "postgresql": "postgres",
	}[kind]
	if !isRenamed && !prose.Among(kind, ownNames) {
		return ""
	}
	return "apache-airflow-providers-" + cmp.Or(name, kind)
}

// connectionType returns the type that the given environment has for a connection, or else one that its id names, or "".
func (c *converter) connectionType(id string) string {
	given := c.result.Given.Env["AIRFLOW_CONN_"+strings.ToUpper(id)]
	var fields struct {
		Type string `json:"conn_type"`
	}
	if json.Unmarshal([]byte(given), &fields) == nil {
		return fields.Type
	}
	if scheme, _, isURI := strings.Cut(given, "://"); isURI && !strings.ContainsAny(scheme, "{:@ ") {
		return scheme
	}
	named := ""
	for word := range strings.SplitSeq(blockName(id), "-") {
		if prose.Among(word, translatedDatabases) {
			named = word
		} else if providerOfDatabase(word) != "" {
			return word // Were that wrong, the bridge would still do what Airflow did.
		}
	}
	return named
}

// databaseFindings bridges a query for a database that has no translation, and gives a bridged task its database's provider.
func (c *converter) databaseFindings(t *dag.Task, step *support.Symbol) []finding {
	id := t.Arguments.Get("conn_id")
	choosesByType := step != nil && step.Name == "SqlStep"
	if id == nil || (step != nil && !choosesByType) {
		return nil
	}
	kind, name := "", "ID"
	if id.Value.Kind == dag.KindString && !strings.Contains(id.Value.Text, "{{") {
		kind, name = c.connectionType(id.Value.Text), id.Value.Text
	}
	var found []finding
	if provider := providerOfDatabase(kind); provider != "" {
		found = append(found, needs(needProvider, provider))
	}
	switch {
	case !choosesByType || prose.Among(kind, translatedDatabases):
		return found
	case kind == "":
		return append(found, needs(needDatabase, name))
	}
	return append(found, bridgeable(blocks(BlockArgument, "SQLExecuteQueryOperator.conn_id", "a connection of the type "+kind+" has no translation",
		"Run the query with that database's own client."), true))
}

func databaseStep(id string) SetupStep {
	return SetupStep{Kind: "review", Description: "Check that the connection " + id + " is to PostgreSQL, MySQL, SQLite or Snowflake. Its queries fail on any other database " +
		"until you convert again with its type, as in --env AIRFLOW_CONN_" + strings.ToUpper(id) + "=mssql://, which puts them on the bridge."}
}
