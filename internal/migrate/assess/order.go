package assess

import (
	"cmp"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/prose"
)

// A Batch is a step of the migration.
type Batch struct {
	// DAGs lists linked DAGs upstream first, and others by fewest manual steps.
	DAGs []string `json:"dags"`
	// Together says that triggers, sensors or assets link the DAGs. A converted link
	// reaches only flows, so they must be cut over at once.
	Together    bool `json:"together"`
	ManualSteps int  `json:"manual_steps"`
	// Outside are the DAGs and assets at the far end of a link that were not among those read.
	Outside []string `json:"outside,omitempty"`
}

// Advice says how to move the batch.
func (b Batch) Advice() string {
	switch {
	case b.Together && b.ManualSteps == 0:
		return "linked, and ready: move them together"
	case b.Together:
		return "linked, with " + prose.Count(b.ManualSteps, "manual step") + ": move them together"
	case len(b.DAGs) == 1 && b.ManualSteps == 0:
		return "ready"
	case len(b.DAGs) == 1:
		return "with " + prose.Count(b.ManualSteps, "manual step")
	case b.ManualSteps == 0:
		return "on their own, and ready: move them in any order"
	}
	return "on their own, with " + prose.Count(b.ManualSteps, "manual step") + ": move them one by one, the easiest first"
}

// order puts what is ready before what is not, and within each, single DAGs before linked ones.
func order(dags []DAG, links []dag.Link) []Batch {
	steps := map[string]int{}
	var ids []string
	for _, d := range dags {
		if _, repeated := steps[d.ID]; !repeated {
			ids = append(ids, d.ID)
		}
		steps[d.ID] += d.ManualSteps
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(steps[a], steps[b]), cmp.Compare(a, b)) })
	web := newWeb(links, steps)

	var ready, manual Batch
	var linked []Batch
	placed := map[string]bool{}
	for _, id := range ids {
		batch := &manual
		switch {
		case placed[id]:
			continue
		case len(web.neighbours[id])+len(web.outside[id]) > 0:
			linked = append(linked, Batch{Together: true})
			batch = &linked[len(linked)-1]
		case steps[id] == 0:
			batch = &ready
		}
		for _, member := range web.around(id) {
			placed[member] = true
			batch.DAGs, batch.ManualSteps = append(batch.DAGs, member), batch.ManualSteps+steps[member]
			batch.Outside = append(batch.Outside, web.outside[member]...)
		}
		slices.Sort(batch.Outside)
		batch.Outside = slices.Compact(batch.Outside)
	}
	slices.SortStableFunc(linked, func(a, b Batch) int { return cmp.Compare(a.ManualSteps, b.ManualSteps) })
	batches := slices.DeleteFunc(append([]Batch{ready, manual}, linked...), func(b Batch) bool { return len(b.DAGs) == 0 })
	slices.SortStableFunc(batches, func(a, b Batch) int { return cmp.Compare(min(a.ManualSteps, 1), min(b.ManualSteps, 1)) })
	return batches
}

// A web is the links between DAGs, by DAG.
type web struct{ neighbours, upstream, outside map[string][]string }

func newWeb(links []dag.Link, read map[string]int) web {
	w := web{map[string][]string{}, map[string][]string{}, map[string][]string{}}
	for _, link := range links {
		_, hasFrom := read[link.From]
		_, hasTo := read[link.To]
		unnamed := cmp.Or(link.Asset, "a DAG whose id is not known")
		switch {
		case link.From == link.To:
		case hasFrom && hasTo:
			w.neighbours[link.From], w.neighbours[link.To] = append(w.neighbours[link.From], link.To), append(w.neighbours[link.To], link.From)
			w.upstream[link.To] = append(w.upstream[link.To], link.From)
		case hasTo:
			w.outside[link.To] = append(w.outside[link.To], cmp.Or(link.From, unnamed))
		case hasFrom && link.Kind != dag.LinkAsset: // an asset that schedules nothing holds nothing up
			w.outside[link.From] = append(w.outside[link.From], cmp.Or(link.To, unnamed))
		}
	}
	return w
}

// around lists a DAG and all that are linked with it, upstream first.
func (w web) around(id string) []string {
	members, seen := []string{id}, map[string]bool{id: true}
	for i := 0; i < len(members); i++ {
		for _, next := range w.neighbours[members[i]] {
			if !seen[next] {
				seen[next], members = true, append(members, next)
			}
		}
	}
	slices.Sort(members)
	var ordered []string
	var visit func(string)
	visit = func(id string) {
		if !seen[id] {
			return
		}
		seen[id] = false
		for _, before := range w.upstream[id] {
			visit(before)
		}
		ordered = append(ordered, id)
	}
	for _, member := range members {
		visit(member)
	}
	return ordered
}
