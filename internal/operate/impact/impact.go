// Package impact finds the DAGs downstream of one, on a live instance: those that its
// assets schedule, that it triggers, or that wait for it, and so on from each of them.
//
// It follows whole DAGs. A link from any task of an affected DAG counts, whether or not
// that task is below the one that waits.
package impact

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/dag/draw"
	"dagwright/internal/operate/airflow"
	"dagwright/internal/operate/live"
	"dagwright/internal/operate/rungraph"
	"dagwright/internal/parallel"
	"dagwright/internal/prose"
)

const (
	// MaxDAGs is the most DAGs that are followed.
	MaxDAGs = 1000
	readers = 4
)

// The states of a DAG that are not those of a run.
const (
	NoRuns  = "no_runs"
	Missing = "missing" // a link names it, and the instance does not have it
	Unknown = "unknown"
)

// A DAG is one that is affected, or the one that was asked about.
type DAG struct {
	ID string `json:"dag_id"`
	// Way is the shortest line of DAGs from the first to this one, both included.
	Way []string `json:"way,omitempty"`
	// Via are the links to it from the first DAG and from the affected ones.
	Via []dag.Link `json:"via,omitempty"`

	// State is that of its latest run, or no_runs, missing or unknown.
	State    string       `json:"state"`
	RunID    string       `json:"dag_run_id,omitempty"`
	RunAfter airflow.Time `json:"run_after,omitzero"`
	Paused   bool         `json:"is_paused,omitempty"`
	Stale    bool         `json:"is_stale,omitempty"`
	Owners   []string     `json:"owners,omitempty"`

	schedule string
}

// Impact is all that lies downstream of a DAG.
type Impact struct {
	Summary    string `json:"summary"`
	DAG        *DAG   `json:"dag"`
	Downstream []*DAG `json:"downstream,omitzero"` // nearest first
	// Complete is false if DAGs may be missing. Notes say why.
	Complete bool     `json:"complete"`
	Notes    []string `json:"notes,omitempty"`
}

// Of searches from one DAG, a level at a time.
func Of(ctx context.Context, client *airflow.Client, dagID string) (Impact, error) {
	v := live.New(client)
	v.MaxScan = airflow.MaxRows // the time left is the only bound
	if _, err := v.Info(ctx, dagID); err != nil {
		return Impact{}, err
	}
	out := Impact{DAG: &DAG{ID: dagID, Way: []string{dagID}}, Downstream: []*DAG{}}
	found, cut := map[string]*DAG{dagID: out.DAG}, false
	for level := []*DAG{out.DAG}; len(level) > 0; {
		links, group := make([][]dag.Link, len(level)), parallel.AtMost(readers)
		for i, d := range level {
			group.Go(func() {
				if d.read(ctx, client, v); d.State != Missing {
					links[i] = v.Downstream(ctx, d.ID)
				}
			})
		}
		group.Wait()
		level = nil
		for _, link := range slices.Concat(links...) {
			switch {
			case link.To == "" || link.To == link.From || link.Kind == dag.LinkMarker: // a marker only passes on a clear
				continue
			case found[link.To] == nil && len(found) > MaxDAGs:
				cut = true
				continue
			case found[link.To] == nil:
				found[link.To] = &DAG{ID: link.To, Way: append(slices.Clone(found[link.From].Way), link.To)}
				level = append(level, found[link.To])
			}
			found[link.To].Via = append(found[link.To].Via, link)
		}
		slices.SortFunc(level, func(a, b *DAG) int { return cmp.Compare(a.ID, b.ID) })
		out.Downstream = append(out.Downstream, level...)
	}
	if out.DAG.Way, out.Notes = nil, v.Unread(); cut {
		out.Notes = append(out.Notes, fmt.Sprintf("Only the nearest %d DAGs were followed.", MaxDAGs))
	}
	out.Complete = len(out.Notes) == 0
	out.Summary = out.summary()
	return out, ctx.Err()
}

func (d *DAG) read(ctx context.Context, client *airflow.Client, v *live.View) {
	info, err := v.Info(ctx, d.ID)
	if airflow.Is(err, airflow.NotFound) {
		d.State = Missing
		return
	}
	d.Paused, d.Stale, d.Owners, d.schedule = info.Paused, info.Stale, info.Owners, info.Schedule
	switch latest, err := client.Runs(ctx, d.ID, airflow.RunFilter{}, airflow.Window{Limit: 1}); {
	case err != nil:
		d.State = Unknown
	case len(latest.Rows) == 0:
		d.State = NoRuns
	default:
		d.State, d.RunID, d.RunAfter = latest.Rows[0].State, latest.Rows[0].ID, latest.Rows[0].RunAfter
	}
}

// Caption is the DAG's state in a few words.
func (d *DAG) Caption() string {
	caption := strings.ReplaceAll(d.State, "_", " ")
	if d.Paused {
		caption += ", paused"
	}
	if d.Stale {
		caption += ", stale"
	}
	return caption
}

func (im Impact) summary() string {
	var names []string
	for _, d := range im.Downstream {
		names = append(names, fmt.Sprintf("%s (%s)", d.ID, d.Caption()))
	}
	summary := fmt.Sprintf("%s (%s) has %s downstream: %s.", im.DAG.ID, im.DAG.Caption(), prose.Count(len(names), "DAG"), prose.Some(names, 8))
	if len(names) == 0 {
		summary = fmt.Sprintf("No DAG was found downstream of %s (%s), by assets, triggers or external sensors.", im.DAG.ID, im.DAG.Caption())
	}
	if !im.Complete {
		summary += " There may be more: see the notes."
	}
	return summary
}

// Picture draws the DAGs and their links, coloured by state.
func (im Impact) Picture() *draw.Picture {
	var links []dag.Link
	var dags []*dag.DAG
	decorations := map[string]draw.Decoration{}
	for _, d := range append([]*DAG{im.DAG}, im.Downstream...) {
		if links = append(links, d.Via...); d.State != Missing {
			dags = append(dags, &dag.DAG{ID: d.ID, Complete: true, Schedule: dag.Schedule{Kind: dag.ScheduleTimetable, Text: d.schedule}})
			decorations[d.ID] = draw.Decoration{Tone: rungraph.Tone(d.State), Caption: d.Caption()}
		}
	}
	picture := draw.Links(links, dags)
	picture.Decorate(decorations)
	if picture.Title = "Downstream of " + im.DAG.ID; !im.Complete {
		picture.Warning = "Incomplete: DAGs may be missing"
	}
	return picture
}
