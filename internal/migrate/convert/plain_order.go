package convert

import (
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/taskcode"
)

// A branch is an if in the flow, with an arm for each task that its site may choose.
type branch struct {
	arms []arm
	join *site  // what follows whichever arm is taken; may be nil
	ends string // the flow's variable for the last futures of that arm
}

type arm struct {
	choice      string
	sites, ends []*site
}

// isGate reports whether the flow waits for a site's result, to know what to submit.
func (s *site) isGate() bool { return s.step.Is("BranchStep") || s.step.Is("ShortCircuitStep") }

// planOrder works out the edges between sites, and the order in which the flow submits them.
func (p *plainFlow) planOrder() {
	for _, s := range p.tasks {
		p.connect(s)
	}
	if p.whyNot != nil {
		return
	}
	p.dropEmptyEnds()
	p.sortSites()
	for _, s := range p.order {
		if s.isGate() {
			p.refuse(p.isAwaited(), "a sensor waits for its tasks, and those that %s skips would not show", s.ID)
			if reason := p.planGate(s); reason != "" {
				p.refuse(true, "the task %s %s", s.ID, reason)
			}
		}
	}
	for _, s := range p.order {
		if reason := p.checkRule(s); reason != "" {
			p.refuse(true, "the task %s has the trigger rule %s, and %s", s.ID, s.TriggerRule, reason)
		}
	}
}

// connect requires each task of a site to wait for all of another site's, or within a loop for the one of its own item.
func (p *plainFlow) connect(s *site) {
	edges, seen := map[*site]int{}, map[string]bool{}
	for _, t := range s.copies {
		own := map[*site]int{}
		for _, id := range t.Upstream {
			earlier := p.byID[id]
			if edges[earlier]++; edges[earlier] == 1 {
				s.upstream, earlier.downstream = append(s.upstream, earlier), append(earlier.downstream, s)
			}
			if own[earlier]++; s.loop != nil && earlier.loop == s.loop {
				p.refuse(seen[id] || own[earlier] > 1 || earlier == s, "the tasks of its loop on line %d wait for those of other items", p.line(s.loop.node))
				seen[id] = true
			}
		}
	}
	for _, earlier := range s.upstream {
		want := len(s.copies) * len(earlier.copies)
		if s.loop != nil && earlier.loop == s.loop {
			want = len(s.copies)
		}
		p.refuse(edges[earlier] != want, "the task %s waits for only some of the tasks that a loop makes", s.ID)
	}
	slices.SortFunc(s.upstream, func(a, b *site) int { return a.call.End - b.call.End })
}

// dropEmptyEnds leaves out the empty tasks that only mark where a DAG starts and ends.
func (p *plainFlow) dropEmptyEnds() {
	if p.isAwaited() || allOf(p.tasks, (*site).isEmpty) {
		return
	}
	needsSuccess := func(s *site) bool { return s.TriggerRule == dag.AllSuccess }
	isRead, allCount := map[*site]bool{}, true // in the state of the run
	for _, s := range p.tasks {
		allCount = allCount && needsSuccess(s) && !s.isGate()
		for _, from := range s.sources() {
			isRead[from] = true
		}
	}
	for _, s := range p.tasks {
		isEnd := s.upstream == nil && allOf(s.downstream, needsSuccess) || s.downstream == nil && allCount
		s.isDropped = s.isEmpty() && s.options == nil && s.loop == nil && isEnd && !isRead[s]
	}
	for _, s := range p.tasks {
		isDropped := func(other *site) bool { return other.isDropped }
		s.upstream, s.downstream = slices.DeleteFunc(s.upstream, isDropped), slices.DeleteFunc(s.downstream, isDropped)
	}
}

// sources returns the sites whose results a site is given.
func (s *site) sources() (sources []*site) {
	for _, a := range s.arguments {
		for _, in := range a.allInputs() {
			if in.from != nil {
				sources = append(sources, in.from)
			}
		}
	}
	return sources
}

// together returns the sites that are submitted in one go with a site.
func (s *site) together() []*site {
	if s.loop != nil {
		return s.loop.sites
	}
	return []*site{s}
}

// sortSites keeps the order of the source, except that a site follows those that it waits for,
// and that whatever can be submitted before the flow waits for a result is.
func (p *plainFlow) sortSites() {
	const open, done = 1, 2
	state := map[*site]int{}
	var add func(s *site)
	add = func(s *site) {
		group := s.together()
		if p.refuse(state[group[0]] == open, "the task %s comes between the tasks of a loop", s.ID) || state[group[0]] == done || s.isDropped {
			return
		}
		state[group[0]] = open
		rank := 0
		for _, member := range group {
			for _, earlier := range member.upstream {
				if !slices.Contains(group, earlier) {
					add(earlier)
					rank = max(rank, earlier.rank+count(earlier.isGate())+count(member.Mapped))
				}
			}
		}
		state[group[0]] = done
		var emit func(member *site)
		emit = func(member *site) {
			if slices.Contains(group, member) && (len(group) == 1 || !slices.Contains(p.order, member)) {
				for _, earlier := range member.upstream {
					emit(earlier)
				}
				member.rank, p.order = rank, append(p.order, member)
			}
		}
		for _, member := range group {
			emit(member)
		}
	}
	for _, s := range p.tasks {
		add(s)
	}
	slices.SortStableFunc(p.order, func(a, b *site) int { return a.rank - b.rank })
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// after returns the sites downstream of one, in the flow's order.
func (p *plainFlow) after(s *site) []*site {
	later := p.DAG.Descendants(s.ID)
	return slices.DeleteFunc(slices.Clone(p.order), func(other *site) bool { return other == s || !later[other.ID] })
}

// planGate requires that all which is submitted after a wait depends on it, since the flow ends there if the task failed.
func (p *plainFlow) planGate(gate *site) (whyNot string) {
	later := p.after(gate)
	isIndependent := func(s *site) bool {
		return s != gate && (s.rank > gate.rank || s.rank == gate.rank && s.isGate()) && !slices.Contains(later, s)
	}
	switch {
	case gate.loop != nil || len(later) == 0 || slices.ContainsFunc(p.order, isIndependent):
		return "decides what runs, beside other tasks that do"
	case slices.ContainsFunc(later, func(s *site) bool { return s.TriggerRule == dag.AllDone }):
		return "decides what runs, and is followed by a task that runs in any case"
	case gate.step.Is("BranchStep"):
		return p.planBranch(gate, later)
	}
	return ""
}

func (p *plainFlow) planBranch(gate *site, later []*site) (whyNot string) {
	const tangled = "has branches that are nested, or do not simply end or join"
	b, shared := &branch{}, []*site(nil)
	if at := slices.IndexFunc(later, func(s *site) bool { return s.TriggerRule != dag.AllSuccess }); at >= 0 {
		b.join = later[at]
		shared = append(p.after(b.join), b.join)
	}
	armOf := map[*site]*site{}
	for _, first := range gate.downstream {
		a := arm{choice: first.ID}
		for _, s := range slices.Concat([]*site{first}, p.after(first)) {
			if slices.Contains(shared, s) {
				continue
			} else if armOf[s] != nil || s.isGate() || s.TriggerRule != dag.AllSuccess || s.loop != nil {
				return tangled
			}
			armOf[s], a.sites = first, append(a.sites, s)
			if allOf(s.downstream, func(next *site) bool { return slices.Contains(shared, next) }) {
				a.ends = append(a.ends, s)
			}
		}
		if first != b.join && a.sites == nil {
			return tangled
		}
		joinsOnce := a.sites == nil || len(a.ends) == 1 && slices.Contains(a.ends[0].downstream, b.join)
		if b.join != nil && !joinsOnce {
			return tangled
		}
		if a.sites != nil {
			b.arms = append(b.arms, a)
		}
	}
	for _, s := range later {
		for _, earlier := range slices.Concat(s.upstream, s.sources()) {
			isEnd := slices.ContainsFunc(b.arms, func(a arm) bool { return slices.Contains(a.ends, earlier) })
			joins := s == b.join && (isEnd || earlier == gate) && !slices.Contains(s.sources(), earlier)
			staysInArm := armOf[earlier] == armOf[s] && s != b.join || armOf[earlier] == nil && earlier.rank <= gate.rank && s != b.join
			if !joins && !staysInArm {
				return tangled
			}
		}
	}
	m, _, def := p.c.functionOf(gate.Arguments.Get("python_callable").Value)
	if def == nil {
		return "chooses among its branches in a lambda"
	}
	choices, known := taskcode.Distinct(taskcode.Of(m.Tree, def).Choices())
	isOneArm := func(ids taskcode.IDs) bool {
		return !ids.IsList && len(ids.Names) == 1 && slices.Contains(gate.Downstream, ids.Names[0])
	}
	if !known || len(choices) == 0 || !allOf(choices, isOneArm) {
		return "may choose something other than one known task"
	}
	gate.branch = b
	return ""
}

func (p *plainFlow) branchJoinedBy(s *site) *site {
	for _, gate := range p.order {
		if gate.branch != nil && gate.branch.join == s {
			return gate
		}
	}
	return nil
}

// checkRule accepts the trigger rules that wait_for can say.
func (p *plainFlow) checkRule(s *site) (whyNot string) {
	isTolerant := func(other *site) bool { return other.TriggerRule != dag.AllSuccess }
	sources := s.sources()
	switch {
	case s.TriggerRule == dag.AllSuccess:
		for _, from := range sources { // one that failed or was skipped on the way would stop this
			isBetween := func(other *site) bool { return isTolerant(other) && p.DAG.Ancestors(s.ID)[other.ID] }
			if !slices.Contains(s.upstream, from) && slices.ContainsFunc(p.tasks, isTolerant) && slices.ContainsFunc(p.after(from), isBetween) {
				return "takes the result of " + from.ID + ", which may not have run"
			}
		}
	case sources != nil || s.Mapped:
		return "takes results"
	case s.TriggerRule == dag.NoneFailedMinOneSuccess && p.branchJoinedBy(s) == nil && (len(s.Upstream) != 1 || s.upstream[0].Mapped):
		return "does not join the branches of one task"
	}
	return ""
}
