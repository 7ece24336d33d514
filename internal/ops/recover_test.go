package ops

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"dagwright/internal/operate/airflow/airflowmock"
)

func TestSinceIsASpanOrAPastDate(t *testing.T) {
	now := airflowmock.FirstDate
	for text, want := range map[string]time.Duration{
		"2h": 2 * time.Hour, " 90M ": 90 * time.Minute, "3d": 72 * time.Hour, "1d 12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "2026-01-05": 6 * time.Hour,
		"2": 0, "-2h": 0, "0s": 0, "d": 0, "1e9d": 0, "2026-01-06": 0, "yesterday": 0, " ": 0,
	} {
		if got, err := parseSince(text, now); (err != nil) != (want == 0) || err == nil && now.Sub(got) != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestRecoverNeedsOneClearScope(t *testing.T) {
	a := newAirflow3(t)
	for arguments, want := range map[string]string{
		`{"dry_run": false}`:                                "Say what to recover",
		`{"dag_run_id": "r", "since": "2h"}`:                "Say what to recover",
		`{"dag_id": "~"}`:                                   "only listings",
		`{"dag_id": "d", "dag_run_id": "r", "since": "2h"}`: "since takes whole runs",
		`{"dag_id": "d", "task_id": ""}`:                    "task_id is empty",
	} {
		a.call(Recover(), arguments, `"code":"INVALID_INPUT"`, want)
	}
	if sent := a.Requests(""); len(sent) > 0 {
		t.Errorf("sent %q", sent)
	}
}

// sensorOnFailure adds a failed load, and a failed sensor on it.
func (a *scripted) sensorOnFailure() {
	a.DAG("orders").Run("r", "failed").Task("load", "failed")
	a.DAG("billing").Run("r", "failed").Task("wait", "failed").Senses("orders", airflowmock.FirstDate, "load")
}

func TestRecoverIsADryRunUnlessToldAndNeverWritesToAReadOnlyInstance(t *testing.T) {
	a := newAirflow3(t)
	a.sensorOnFailure()
	a.call(Recover(), `{"dag_id": "billing", "wait_seconds": 60}`, `"dry_run":true,"green":false`, `"after":[1]`, "!outcome")
	a.instances("prod: {host: 'URL', read_only: true, auth: {type: bearer, token: " + airflowmock.Token + "}}")
	a.call(Recover(), `{"since": "2026-01-01"}`, "The plan has 2 steps")
	a.call(Recover(), `{"since": "2026-01-01", "dry_run": false}`, `"code":"FORBIDDEN"`)
	if writes := a.Writes(); len(writes) > 0 {
		t.Errorf("sent %q", writes)
	}
}

func TestARecoveryFallsShortUnlessAllIsGreenOrSent(t *testing.T) {
	for name, c := range map[string]struct {
		dagID, end string
		wait       Int
		short      bool
	}{
		"all is green":         {"billing", "success", 60, false},
		"a step fails again":   {"billing", "failed", 60, true},
		"the wait runs out":    {"alone", "", 1, true},
		"all is sent":          {"alone", "", 0, false},
		"a step is still owed": {"billing", "", 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAirflow3(t)
			a.sensorOnFailure()
			a.DAG("alone").Run("r", "failed").Task("load", "failed")
			var news []string
			ctx := WithProgress(t.Context(), func(message string) {
				news = append(news, message)
				a.Change(func() { a.Schedule(func(*airflowmock.TaskInstance) string { return c.end }) })
			})
			in := RecoverInput{RunTarget: RunTarget{DAGTarget: DAGTarget{DAGID: c.dagID}}, WaitSeconds: &c.wait, Preview: Preview{new(false)}}
			answer, err := Call(ctx, a.service, Recover(), in)
			if err != nil || answer.Value.Found() != c.short {
				t.Errorf("got %s, %v", answer.JSON, err)
			}
			holds(t, strings.Join(news, "\n"), "r: running, 0 of 1 tasks have ended")
			if audited := strings.Count(a.log.String(), `"action":"recover","outcome":"done"`); audited != len(a.Writes()) || audited == 0 {
				t.Errorf("%d audit records for %q", audited, a.Writes())
			}
		})
	}
}

func TestMaskingThePlanDoesNotChangeWhatIsSent(t *testing.T) {
	a := newAirflow3(t)
	task := a.DAG("d").Run("r", "failed").Task("use_"+airflowmock.Token, "failed")
	var shown []string
	in := RecoverInput{Since: "2026-01-01", Preview: Preview{new(false)}, Planned: func(plan Recovered) { shown = plan.Steps[0].Tasks }}
	if _, err := Call(t.Context(), a.service, Recover(), in); err != nil || task.State() != "none" || fmt.Sprint(shown) != "[use_***]" {
		t.Errorf("the task is %s, and was shown as %q (%v)", task.State(), shown, err)
	}
}

func TestAPasswordInAnAssetIsMaskedInPlansAndDrawings(t *testing.T) {
	a := newAirflow3(t)
	a.DAG("ingest").Run("r", "failed").Task("load", "failed")
	a.Asset("wh://etl:made-up-pw-2207@db/raw").ProducedBy("ingest", "load").Schedules("mart")
	a.call(Recover(), `{"dag_id": "ingest"}`, "@db/raw", "!made-up-pw")
	a.call(Impact(), `{"dag_id": "ingest"}`, "@db/raw", "!made-up-pw")
	a.call(Impact(), `{"dag_id": "ingest", "format": "dot"}`, "digraph", "@db/raw", "!made-up-pw", `!"downstream"`)
}

// BenchmarkAcrossDAGs counts the requests for one outage of four runs, among healthy DAGs of which one in fifty has a sensor.
func BenchmarkAcrossDAGs(b *testing.B) {
	for _, major := range []int{2, 3} {
		for _, size := range []int{50, 5000} {
			s := airflowmock.Start(b, major)
			s.DAG("orders").Run("r", "failed").Task("load", "failed")
			s.Asset("wh://orders").ProducedBy("orders", "load").Schedules("mart")
			s.DAG("billing").Run("r", "failed").Task("wait", "failed").Senses("orders", airflowmock.FirstDate, "load")
			s.DAG("export").Run("r", "failed").Task("unload", "failed")
			s.DAG("close").Run("r", "failed").Task("start", "failed").Triggers(s.DAG("export").Runs[0])
			for i := range size - 5 {
				if task := s.DAG(fmt.Sprint("team_", i)).Run("r", "success").Task("work", "success"); i%50 == 1 {
					task.Senses("team_0", airflowmock.FirstDate)
				}
			}
			settings, _ := ReadSettings(s.Env())
			service := NewService(Config{Env: s.Env(), Settings: settings, Log: slog.New(slog.DiscardHandler)})
			for tool, arguments := range map[string]string{"impact": `{"dag_id": "orders"}`, "recover": `{"since": "2026-01-01"}`} {
				b.Run(fmt.Sprintf("%s/airflow%d/%d", tool, major, size), func(b *testing.B) {
					before := len(s.Requests(""))
					for b.Loop() {
						reply := map[string]Tool{"impact": Impact(), "recover": Recover()}[tool].CallJSON(b.Context(), service, []byte(arguments))
						if !bytes.Contains(reply.JSON, []byte("billing")) {
							b.Fatalf("%s", reply.JSON)
						}
					}
					b.ReportMetric(float64(len(s.Requests(""))-before)/float64(b.N), "requests")
				})
			}
		}
	}
}
