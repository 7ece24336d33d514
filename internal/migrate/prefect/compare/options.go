package compare

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/migrate/prefect/lint"
)

const (
	defaultRetryDelay = 5 * time.Minute
	flowRetries       = "retries on @flow run all its tasks again, also those that succeeded, which Airflow never does"
)

// isCosmetic reports whether a keyword of @task or @flow changes neither what runs nor how it ends.
func isCosmetic(option string) bool {
	return slices.Contains([]string{
		"name", "description", "version", "tags", "task_run_name", "flow_run_name", "log_prints", "viz_return_value", "asset_deps", "by",
		"persist_result", "result_storage", "result_serializer", "cache_result_in_memory", "task_runner", "validate_parameters",
		"on_completion", "on_failure", "on_cancellation", "on_crashed", "on_running", "on_rollback", "on_commit",
	}, option)
}

// isCompared lists the other keywords that this file knows. Any beyond them make the result unknown.
func isCompared(option string) bool {
	return slices.Contains([]string{
		"retries", "retry_delay_seconds", "retry_jitter_factor", "timeout_seconds", "cache_policy", "cache_key_fn", "cache_expiration", "refresh_cache",
	}, option)
}

// isSet reports whether a setting has a value that switches something on.
func isSet(v dag.Value, present bool) bool {
	isEmpty := v.Kind == dag.KindList && len(v.Items) == 0 || v.Text == "False" || v.Text == "0"
	return present && v.Kind != dag.KindNone && !isEmpty
}

func (t *task) has(name string) bool { return isSet(t.argument(name), true) }

func (m *model) setting(name string) dag.Value {
	if a := m.Arguments.Get(name); a != nil {
		return a.Value
	}
	return dag.Value{Kind: dag.KindNone}
}

func option(options dag.Value, name string) dag.Value {
	if v, given := options.Field(name); given {
		return v
	}
	if _, open := options.Field("**"); open {
		return flow.Unknown()
	}
	return dag.Value{Kind: dag.KindNone}
}

// seconds gives a duration or a count as a number, and None as zero.
func seconds(v dag.Value) dag.Value {
	doubt := v.Doubt
	v.Doubt = nil
	if d, ok := v.Duration(); ok || v.Kind == dag.KindNone {
		return dag.Value{Kind: dag.KindFloat, Text: fmt.Sprint(d.Seconds()), Doubt: doubt}
	}
	return flow.Unknown()
}

// checkOptions compares retries, timeouts, callbacks and caching, and names every other setting that bears on a run.
func (c *comparison) checkOptions() {
	c.checkFlowOptions()
	var defaultDelays, callbacks []*task
	for _, t := range c.tasks {
		for _, name := range []string{"depends_on_past", "wait_for_downstream", "pre_execute", "post_execute", "retry_policy"} {
			if t.has(name) {
				c.out.unknown(c.line(t), "%s has %s in Airflow, which was not compared", t.ID, name)
			}
		}
		if len(c.steps[t]) == 0 || t.isEmpty() {
			continue
		}
		for _, s := range c.steps[t] {
			c.checkUnknownOptions(t.ID, s.Line, s.Options)
			c.checkDecorators(t, s)
			c.checkConstants(t, s)
			c.checkExitStatus(t, s)
			c.checkCache(t, s)
			c.checkTimeout(t, s)
			if c.checkRetries(t, s) && !c.checkDelay(t, s) && !slices.Contains(defaultDelays, t) {
				defaultDelays = append(defaultDelays, t)
			}
		}
		if c.lacksHook(t) {
			callbacks = append(callbacks, t)
		}
	}
	c.warn("changed_retry_delay", defaultDelays, "the wait between tries is not Airflow's default of 5 minutes for %s; set retry_delay_seconds")
	if len(callbacks) > 0 {
		const message = "the callbacks or alert mails of %s have no on_failure or on_completion in their place"
		c.warn("lost_callback", callbacks, message)
		c.out.unknown(c.line(callbacks[0]), message, ids(callbacks))
	}
	those := func(holds func(*task) bool) []*task {
		return slices.DeleteFunc(slices.Clone(c.tasks), func(t *task) bool { return !holds(t) })
	}
	c.leaveUnchecked("that a concurrency limit stands in for the pool or limit of %s", those(func(t *task) bool {
		return slices.ContainsFunc([]string{"pool", "max_active_tis_per_dag", "max_active_tis_per_dagrun"}, t.has)
	}))
	c.leaveUnchecked("how often and for how long %s polls", those(func(t *task) bool { return t.Sensor }))
	c.leaveUnchecked("that an event stands in for the outlets of %s", those(func(t *task) bool { return t.has("outlets") }))
}

func (c *comparison) leaveUnchecked(format string, tasks []*task) {
	if len(tasks) > 0 {
		c.out.Unchecked = append(c.out.Unchecked, fmt.Sprintf(format, ids(tasks)))
	}
}

// checkDated holds what a converted flow gives to dated against the DAG's schedule and start.
func (c *comparison) checkDated(line int) {
	if cron, given := c.graph.Dated.Field("cron"); given && cron.Text != c.Schedule.Text {
		c.differ(ChangedArgument, nil, nil, line, "the flow dates its runs by %s, which is not the DAG's schedule", cron.Text)
	}
	for _, name := range []string{"start_date", "end_date"} {
		inherited, _ := c.setting("default_args").Field(name)
		date, given := c.graph.Dated.Field(name)
		if given && !strings.HasPrefix(c.setting(name).Text, date.Text) && !strings.HasPrefix(inherited.Text, date.Text) {
			c.out.unknown(line, "the flow's %s is %s, which may not be the DAG's", name, date.Text)
		} else if !given && c.isConverted && (isSet(c.setting(name), true) || inherited.Text != "") {
			c.out.unknown(line, "the flow does not skip runs outside the DAG's %s", name)
		}
	}
	var length time.Duration
	for name, unit := range map[string]time.Duration{"days": 24 * time.Hour, "hours": time.Hour, "minutes": time.Minute, "seconds": time.Second} {
		count, _ := number(option(c.graph.Dated, name))
		length += time.Duration(count) * unit
	}
	if want, err := time.ParseDuration(c.Schedule.Text); length > 0 && err == nil && want != length {
		c.differ(ChangedArgument, nil, nil, line, "the flow dates its runs by intervals of %s, which is not the DAG's schedule", length)
	}
	isByClock := slices.Contains([]dag.ScheduleKind{dag.ScheduleCron, dag.ScheduleInterval}, c.Schedule.Kind)
	if c.isConverted && isByClock && c.read.Airflow != 0 && c.CatchesUp(c.read.Airflow) == (option(c.graph.Dated, "catchup").Text == "False") {
		c.differ(ChangedArgument, nil, nil, line, "the flow and the DAG differ on catchup")
	}
}

func (c *comparison) checkFlowOptions() {
	options, line := c.graph.Options, c.graph.Flow.Line
	c.checkUnknownOptions("the flow", line, options)
	if _, wrapped := options.Field(flow.Wrapped); wrapped {
		c.out.unknown(line, "the flow has a library's decorator, whose effect is not known")
	}
	c.holdSetting(ChangedRetries, nil, line, seconds(dag.Value{Kind: dag.KindNone}), option(options, "retries"), flowRetries)
	c.holdSetting(ChangedTimeout, nil, line, seconds(c.setting("dagrun_timeout")), option(options, "timeout_seconds"),
		"the flow's timeout_seconds is not the DAG's dagrun_timeout")
	for callback, hook := range map[string]string{"on_failure_callback": "on_failure", "on_success_callback": "on_completion"} {
		if isSet(c.setting(callback), true) && !isSet(options.Field(hook)) {
			c.out.unknown(line, "the DAG's callbacks have no on_failure or on_completion of the flow in their place")
		}
	}
	c.checkDated(line)
	c.checkStart()
	if isSet(c.setting("fail_fast"), true) || isSet(c.setting("fail_stop"), true) {
		c.out.unknown(line, "the DAG stops all its tasks when one fails, which was not compared")
	}
	for _, s := range c.graph.Steps {
		if s.Container && c.owner[s] == nil {
			c.checkUnknownOptions(s.Label(), s.Line, s.Options)
			for _, name := range []string{"retries", "timeout_seconds", "cache_key_fn", "cache_policy"} {
				if v, given := s.Options.Field(name); isSet(v, given) && !keepsNothing(v) {
					c.out.unknown(s.Line, "%s has %s over all the tasks in it, and the DAG has nothing like that", s.Label(), name)
				}
			}
		}
	}
}

func (c *comparison) checkUnknownOptions(owner string, line int, options dag.Value) {
	for _, f := range options.Fields {
		if !isCosmetic(f.Name) && !isCompared(f.Name) && f.Name != flow.Wrapped && !onlyCallsBack(f) {
			c.out.unknown(line, "%s has the option %s, which was not compared", owner, f.Name)
		}
	}
}

// onlyCallsBack reports whether an option is the retry condition by which a converted task calls its hooks.
func onlyCallsBack(option dag.Field) bool {
	return option.Name == "retry_condition_fn" && option.Value.Kind == dag.KindObject && option.Value.Text == "before_retry"
}

// holdSetting reports whether a number is the same on both sides.
func (c *comparison) holdSetting(kind string, t *task, line int, want, got dag.Value, message string) bool {
	verdict := agree(want, seconds(got))
	switch verdict {
	case different:
		c.differ(kind, t, nil, line, "%s", message)
	case unsure:
		c.out.unknown(line, "it may be that %s", message)
	}
	return verdict == same
}

// checkRetries reports whether the task is retried, and as often on both sides.
func (c *comparison) checkRetries(t *task, s *flow.Step) bool {
	want, got := seconds(t.argument("retries")), seconds(option(s.Options, "retries"))
	a, _ := number(want)
	if b, known := number(got); t.Sensor && (b > a || !known) || s.Foreign && b == 0 && a == 0 {
		return false // Retries are a way to poll.
	}
	message := fmt.Sprintf("%s has %s retries in Airflow and %s here; retries on @flow do not apply to its tasks", t.ID, want.Text, got.Text)
	if want.Text == "" || got.Text == "" {
		message = t.ID + " has other retries than in Airflow"
	}
	return c.holdSetting(ChangedRetries, t, s.Line, want, got, message) && a > 0
}

// checkDelay holds the flow to a wait that the DAG states, and otherwise reports whether it has Airflow's default.
func (c *comparison) checkDelay(t *task, s *flow.Step) bool {
	want, got := t.argument("retry_delay"), option(s.Options, "retry_delay_seconds")
	switch {
	case t.has("retry_exponential_backoff"):
		c.out.unknown(s.Line, "the growing waits between the tries of %s were not compared", t.ID)
	case want.Kind != dag.KindNone:
		c.holdSetting(ChangedRetries, t, s.Line, seconds(want), got, t.ID+" waits another time between tries than its retry_delay; set retry_delay_seconds")
	default:
		return agree(seconds(dag.Value{Kind: dag.KindDuration, Text: defaultRetryDelay.String()}), seconds(got)) != different
	}
	return true
}

func (c *comparison) checkTimeout(t *task, s *flow.Step) {
	want, got := t.argument("execution_timeout"), option(s.Options, "timeout_seconds")
	if t.Sensor && want.Kind == dag.KindNone && (got.Kind == dag.KindNone || t.has("timeout")) {
		if want = t.argument("timeout"); got.Kind == dag.KindNone {
			return // Its code, or its retries, may end the wait.
		}
	}
	message := t.ID + " has another timeout_seconds than its execution_timeout in Airflow"
	if got.Kind == dag.KindNone && want.Kind != dag.KindNone {
		message = "execution_timeout has no timeout_seconds in its place for " + t.ID
		c.out.Issues = append(c.out.Issues, lint.Issue{Kind: "lost_timeout", Severity: lint.Warning, Line: s.Line, Message: message})
	}
	c.holdSetting(ChangedTimeout, t, s.Line, seconds(want), got, message)
}

// keepsNothing reports whether a cache policy keeps no result beyond the flow's run.
func keepsNothing(policy dag.Value) bool {
	return policy.Doubt != nil && strings.HasPrefix(policy.Doubt.Name, "prefect.") && slices.Contains([]string{"NO_CACHE", "NONE", "DEFAULT", "RUN_ID"}, leaf(policy.Doubt.Name))
}

// checkCache follows Prefect 3, which stores the results of a task that has a cache key or policy unless it is told not to.
func (c *comparison) checkCache(t *task, s *flow.Step) {
	policy, hasPolicy := s.Options.Field("cache_policy")
	_, hasKey := s.Options.Field("cache_key_fn")
	isOff := option(s.Options, "persist_result").Text == "False" || option(s.Options, "refresh_cache").Text == "True"
	switch {
	case isOff || !hasKey && (!hasPolicy || keepsNothing(policy)):
	case !hasKey && policy.Doubt != nil && slices.Contains([]string{"INPUTS", "TASK_SOURCE", "FLOW_PARAMETERS"}, leaf(policy.Doubt.Name)):
		c.differ(Cached, t, nil, s.Line, "%s is cached, so a later run may skip it; Airflow runs it every time", t.ID)
	default:
		c.out.unknown(s.Line, "%s is cached, so a later run skips it if its key is the same; Airflow runs it every time", t.ID)
	}
}

func (c *comparison) lacksHook(t *task) bool {
	hooked := func(hook string) bool {
		return isSet(c.graph.Options.Field(hook)) || !slices.ContainsFunc(c.steps[t], func(s *flow.Step) bool { return !isSet(s.Options.Field(hook)) })
	}
	mails := t.has("email") && t.argument("email_on_failure").Text != "False"
	return (t.has("on_failure_callback") || mails) && !hooked("on_failure") || t.has("on_success_callback") && !hooked("on_completion") ||
		t.has("on_execute_callback") && !hooked("on_running") || t.has("on_retry_callback") && t.has("retries") && !hooked("retry_condition_fn") || t.has("on_skipped_callback") && t.role == skipper
}

func (c *comparison) warn(kind string, tasks []*task, format string) {
	if len(tasks) > 0 {
		c.out.Issues = append(c.out.Issues, lint.Issue{Kind: kind, Severity: lint.Warning, Line: c.line(tasks[0]), Message: fmt.Sprintf(format, ids(tasks))})
	}
}
