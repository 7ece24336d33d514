package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/source"
)

func build(fields string) ([]deploy.Deployment, error) {
	f := deploy.Flow{FlowName: "My_ETL", Entrypoint: "flows.py:etl"}
	decoder := json.NewDecoder(strings.NewReader("{" + fields + "}"))
	decoder.UseNumber()
	if err := decoder.Decode(&f); err != nil {
		return nil, err
	}
	return deploy.Build([]deploy.Flow{f})
}

func TestEntries(t *testing.T) {
	for fields, want := range map[string]string{
		`"schedule": "@Daily"`:                                                             `- cron: "0 0 * * *" timezone: UTC active: false`,
		`"schedule": "@quarterly"`:                                                         `cron: "0 0 1 */3 *"`,
		`"schedule": " 0  6 * * 1-5", "timezone": "Europe/Berlin"`:                         `cron: "0 6 * * 1-5" timezone: Europe/Berlin`,
		`"schedule": {"cron": "0 6 * * *", "timezone": "Asia/Tokyo"}`:                      `cron: "0 6 * * *" timezone: Asia/Tokyo`,
		`"schedule": 3600`:                                                                 `interval: 3600 anchor_date: "2024-01-01T00:00:00Z"`,
		`"schedule": "timedelta(days=1, hours=6)"`:                                         `interval: 108000`,
		`"schedule": "datetime.timedelta(2)"`:                                              `interval: 172800`,
		`"schedule": "1 day, 0:30:00"`:                                                     `interval: 88200`,
		`"schedule": "PT1H30M"`:                                                            `interval: 5400`,
		`"schedule": "1h30m"`:                                                              `interval: 5400`,
		`"schedule": "FREQ=WEEKLY;BYDAY=MO"`:                                               `rrule: "FREQ=WEEKLY;BYDAY=MO"`,
		`"schedule": "@continuous"`:                                                        `limit: 1`,
		`"dataset_triggers": ["s3://a", "s3://b"]`:                                         `type: compound enabled: false require: all`,
		`"description": "ETL: orders"`:                                                     `description: "ETL: orders"`,
		`"tags": ["no", "12:30", "etl"]`:                                                   `tags: ["no", "12:30", etl]`,
		`"parameters": {"a": null, "b": 1e3, "c": [], "d": true}`:                          `a: null b: 1.0e+3 c: [] d: true`,
		`"parameters": {"id": 9007199254740993}`:                                           `id: 9007199254740993`,
		`"parameters": {"p": "out/{{ ds }}.csv"}`:                                          `p: "out/{{{ keep.braces }}{ ds }}.csv"`,
		`"parameters": {"p": "{{ prefect.blocks.secret.token }}"}`:                         `p: "{{ prefect.blocks.secret.token }}"`,
		`"entrypoint": ".\\flows\\etl.py:etl"`:                                             `entrypoint: flows/etl.py:etl`,
		`"schedule": "6h", "anchor_date": "2024-07-01 06:00", "timezone": "Europe/Berlin"`: `anchor_date: "2024-07-01T04:00:00Z" timezone: UTC`,
	} {
		deployments, err := build(fields)
		if err != nil {
			t.Errorf("%s: %v", fields, err)
			continue
		}
		data, err := deploy.Render(deploy.Project{Name: "p"}, deployments)
		if got := strings.Join(strings.Fields(string(data)), " "); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: want %s in\n%s%v", fields, want, data, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for fields, want := range map[string]string{
		`"schedule": "@fortnightly"`:                    "not a preset",
		`"schedule": "every day"`:                       "valid cron",
		`"schedule": "61 * * * *"`:                      "valid cron",
		`"schedule": "0 0 15W * *"`:                     "not known to Prefect",
		`"schedule": 0`:                                 "whole number of seconds",
		`"schedule": true`:                              "must be a string",
		`"schedule": 60, "anchor_date": "01/02/2024"`:   "not an ISO date",
		`"schedule": "@daily", "timezone": "Mars/Base"`: "IANA",
		`"flow_name": "a/b"`:                            "cannot hold",
		`"flow_name": ""`:                               "flow_name is required",
		`"entrypoint": "flows.py"`:                      "FILE.py:FUNCTION",
		`"entrypoint": "/abs/flows.py:etl"`:             "relative",
		`"dataset_condition": "most"`:                   "all or any",
		`"concurrency_limit": -1`:                       "positive",
	} {
		if _, err := build(fields); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func write(t *testing.T, dir, fields string, overwrite bool) (content, left string, err error) {
	t.Helper()
	deployments, err := build(fields)
	if err != nil {
		t.Fatal(err)
	}
	err = source.WriteOutput(t.Context(), dir, overwrite, func(out *source.Output) error {
		_, err := deploy.Write(out, deploy.Project{Name: "p"}, deployments)
		left = fmt.Sprint(out.LeftAlone)
		return err
	})
	data, _ := os.ReadFile(filepath.Join(dir, deploy.FileName))
	return string(data), left, err
}

func save(t *testing.T, dir, content string) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, deploy.FileName), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestMergeKeepsEveryOtherByte(t *testing.T) {
	const added = "- name: my-etl\n  entrypoint: flows.py:etl\n  work_pool:\n    name: default\n"
	indented := "  " + strings.ReplaceAll(strings.TrimSpace(added), "\n", "\n  ") + "\n"
	const anchors = "# mine\ndefs: &pool {name: k8s}   # shared\n\ndeployments:\n- name: other  # keep\n  description: |\n    # not a comment\n  work_pool:\n    <<: *pool\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for before, want := range map[string]string{
		anchors + "\n# about pull\npull: []\n":  anchors + "\n" + added + "\n# about pull\npull: []\n",
		"\ufeff" + crlf(anchors):                "\ufeff" + crlf(anchors+"\n"+added),
		"name: x":                               "name: x\n\ndeployments:\n" + indented,
		"# only a comment\n":                    "# only a comment\n\ndeployments:\n" + indented,
		"deployments: [] # none yet\nname: x\n": "deployments: # none yet\n" + indented + "name: x\n",
		"name: x\rdeployments:\r- name: a\r":    "name: x\rdeployments:\r- name: a\r\n" + added,
		"deployments:\n":                        "deployments:\n" + indented,
		"deployments:\n  -\n    name: a\n...\n": "deployments:\n  -\n    name: a\n\n" + indented + "...\n",
		"# c\ndeployments: [{name: a}]\n":       "# c\ndeployments:\n  - {name: a}\n" + indented,
	} {
		if got, _, err := write(t, save(t, t.TempDir(), before), "", false); err != nil || got != want {
			t.Errorf("merging into %q: %v\n got %q\nwant %q", before, err, got, want)
		}
	}
}

func TestMergeSparesAnEditedEntry(t *testing.T) {
	dir := t.TempDir()
	_, _, _ = write(t, dir, `"schedule": "@daily"`, false)
	_, _, _ = write(t, dir, `"flow_name": "second"`, false)
	content, left, err := write(t, dir, `"schedule": "@hourly"`, false)
	if err != nil || left != "[]" || !strings.Contains(content, `"0 * * * *"`) || strings.Count(content, "- name:") != 2 {
		t.Fatalf("our own entry was not replaced: %v %s\n%s", err, left, content)
	}
	edited := strings.Replace(content, "active: false", "active: true", 1)
	if content, left, _ = write(t, save(t, dir, edited), `"schedule": "@daily"`, false); content != edited || !strings.Contains(left, "my-etl it was edited") {
		t.Errorf("left alone: %s\n%s", left, content)
	}
	if content, _, _ = write(t, dir, `"schedule": "@daily"`, true); !strings.Contains(content, `"0 0 * * *"`) || !strings.Contains(content, "second") {
		t.Errorf("after overwrite:\n%s", content)
	}
}

func TestMergeLeavesWhatItCannotChangeSafely(t *testing.T) {
	for _, before := range []string{
		"deployments: [\n", "- a list\n", "deployments: 3\n", "a: 1\n---\nb: 2\n",
		"deployments:\n- name: my-etl\n  work_pool: &p {name: x}\n- name: b\n  work_pool: *p\n",
	} {
		if got, _, err := write(t, save(t, t.TempDir(), before), "", true); err == nil || got != before {
			t.Errorf("%q became %q, error %v", before, got, err)
		}
	}
}
