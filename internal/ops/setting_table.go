package ops

import "strings"

// A Setting is an environment variable that dagwright reads.
type Setting struct{ Name, Default, Meaning string }

// A SettingGroup is a table of docs/settings.md, which is made from these.
type SettingGroup struct {
	Title, About string
	Prefix       string // of every name in the group
	Settings     []Setting
}

// SettingGroups lists every setting.
func SettingGroups() []SettingGroup {
	return []SettingGroup{
		{"One instance", "These describe an instance in place of [the instances file](setup.md#instances), whose keys they stand for.", settingPrefix, []Setting{
			{"HOST", "", "The address of Airflow's UI, with any path prefix"},
			{"ALIASES", "", "Other addresses that links use, split by commas"},
			{"API_VERSION", "detected", "`v1` (Airflow 2) or `v2` (Airflow 3)"},
			{"SHOW_VALUES", "false", "Show the values of variables and connections, with secrets masked"},
			{"AUTH_TYPE", "from the other settings", "`basic`, `bearer`, `google`, `mwaa`, `forward` or `none`"},
			{"USERNAME", "", "For a login by password"},
			{"PASSWORD", "", "For a login by password"},
			{"TOKEN", "", "A bearer token. It wins over a password"},
			{"TOKEN_FILE", "", "A file that holds the token"},
			{"TOKEN_COMMAND", "", "A command that prints the token: one line, or a JSON list"},
			{"MWAA_ENVIRONMENT", "", "The name of an Amazon MWAA environment"},
			{"MWAA_REGION", "from the host", "Its region"},
			{"MWAA_PROFILE", "", "The AWS profile to log in with"},
			{"HEADERS", "", "A JSON object of headers to send with every request"},
			{"VERIFY_SSL", "true", "False accepts any certificate"},
			{"CLIENT_CERT", "", "A PEM file with the client's certificate"},
			{"CLIENT_KEY", "", "A PEM file with its key, unless one file holds both"},
			{"PROXY", "`HTTPS_PROXY` and its like", "An `http`, `https` or `socks5` URL, or `none`"},
		}},
		{"All instances", "", settingPrefix, []Setting{
			{"INSTANCES_FILE", "[in your settings folder](setup.md#instances)", "The instances file"},
			{"DEFAULT_INSTANCE", "", "Wins over the file's `default`. With `AIRFLOW_MCP_HOST`, the instance's name"},
			{"READ_ONLY", "false", "Remove every tool that changes Airflow or writes a file, and refuse those commands"},
			{"TIMEOUT_SECONDS", "30", "For a whole call, with its logins, retries and waiting for a turn"},
			{"TOKEN_REFRESH_SECONDS", "3600", "The longest that a renewable token is used"},
			{"CA_BUNDLE", "", "PEM certificates to trust beside the system's, for instances that name none"},
			{"MAX_CONCURRENT_REQUESTS", "8", "Requests at once to each instance that sets no number of its own"},
			{"MAX_ANSWER_BYTES", "59000", "The longest answer of a tool. A longer one is cut, and says under `shortened` what it lacks"},
			{"ENABLE_EXTENDED_CLEAR_PARAMS", "false", "Let `airflow_clear_dag_run` take its `include_*` and `reset_dag_runs` switches, on Airflow 2"},
			{"LOG_LEVEL", "INFO", "DEBUG, INFO, WARNING or ERROR. Commands other than `mcp` log to stderr only when it is set"},
			{"LOG_FILE", "", "Also append [the log](server.md#logs-and-metrics) to this file"},
		}},
		{"The HTTP server", "See [Sharing a server](server.md#sharing-a-server).", settingPrefix, []Setting{
			{"HTTP_HOST", "127.0.0.1", "Where it listens, unless `--host` is given"},
			{"HTTP_PORT", "8765", "The same, for `--port`"},
			{"HTTP_TOKEN", "", "The bearer token that clients must send. Required beyond loopback"},
			{"HTTP_ALLOWED_HOSTS", "", "Names that clients may address, split by commas"},
			{"HTTP_ALLOWED_ORIGINS", "", "Origins of other sites that may call, split by commas"},
			{"HTTP_BLOCK_GET_ON_MCP", "true", "Answer `GET /mcp` with 405. False opens an event stream that stays idle"},
			{"HTTP_MAX_REQUEST_BYTES", "4194304", "A larger request gets 413"},
		}},
		{"The agent chain", "See [the chain](chain.md).", "AIRFLOW_CHAIN_", []Setting{
			{"AGENT", "`pi`", "As `--agent`"},
			{"MODEL", "the agent's", "Pi's model for roles that have none from a flag or from `.dagwright.yaml`"},
			{"PROGRESS_INTERVAL_MS", "15000", "Time between progress lines and MCP progress notices"},
			{"IDLE_TIMEOUT_MS", "900000", "A step fails when the agent is silent for this long"},
			{"STEP_TIMEOUT_MS", "2700000", "The longest that a step, or one of the project's checks, may take"},
			{"PASS_ENV", "", "As `--pass-env`"},
			{"ALLOW_READ", "", "As `--allow-read`, with paths separated as in `PATH`"},
			{"ALLOW_WRITE", "", "As `--allow-write`, with paths separated as in `PATH`"},
			{"ALLOW_UNCONFINED", "off", "As `--allow-unconfined`"},
			{"AUTH_METHOD", "its only one", "The id of the way in which an ACP agent logs in, if it demands a login"},
			{"DEBUG", "off", "Write the debug log"},
			{"VERBOSE", "off", "The same"},
			{"DEBUG_MAX_CHARS", "20000", "The log's longest string; one that was cut ends in `…`"},
			{"DEBUG_HEARTBEAT_INTERVAL_MS", "the progress interval", "Time between `heartbeat` records"},
			{"DEBUG_RAW_CHILD_EVENTS", "off", "Add `child_event` records"},
			{"DEBUG_STREAM_DELTAS", "off", "Add `text_delta` records"},
		}},
		{"Searching Prefect's documentation", "", "MCP_PREFECT_", []Setting{
			{"URL", "`https://docs.prefect.io/mcp`", "The MCP server that `search_prefect_docs` asks"},
			{"TIMEOUT", "15", "In seconds"},
			{"ENABLED", "true", "With false, nothing is sent"},
		}},
		{"Others", "", "", []Setting{
			{"NO_COLOR", "", "Any value turns colour off"},
			{"AWS_ENDPOINT_URL_MWAA", "", "Another endpoint for MWAA's login, as for FIPS or IPv6"},
			{"DAGWRIGHT_BIN", "`dagwright` on `PATH`", "The binary that [the Pi package](chain.md#in-pi-and-over-mcp) starts"},
		}},
	}
}

// settingNames lists the AIRFLOW_MCP_ settings, without that prefix.
func settingNames() []string {
	var names []string
	for _, group := range SettingGroups() {
		for _, setting := range group.Settings {
			if name, ours := strings.CutPrefix(group.Prefix+setting.Name, settingPrefix); ours {
				names = append(names, name)
			}
		}
	}
	return names
}
