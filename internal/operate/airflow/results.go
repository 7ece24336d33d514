package airflow

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
)

// Rendered is a task instance with its template fields, as Airflow rendered, masked and shortened them.
type Rendered struct {
	TaskInstance
	// Fields are kept only for each task's latest runs.
	Fields map[string]json.RawMessage
}

// UnmarshalJSON keeps the fields that a TaskInstance drops.
func (r *Rendered) UnmarshalJSON(data []byte) error {
	var wire struct {
		Fields map[string]json.RawMessage `json:"rendered_fields"`
	}
	_ = json.Unmarshal(data, &wire) // anything but an object holds no fields
	r.Fields = wire.Fields
	return r.TaskInstance.UnmarshalJSON(data)
}

// RenderedTasks lists a run's task instances, by task id and map index. If there are more than most, it gives only their number.
func (c *Client) RenderedTasks(ctx context.Context, run Ref, most int) (Page[Rendered], error) {
	page, err := list[Rendered](ctx, c, run.runPath()+"/taskInstances", "task_instances", nil, Window{Limit: most})
	if err != nil || page.Total > most {
		return Page[Rendered]{Total: page.Total}, err
	}
	seen, fields := taskSet{}, map[string]map[string]json.RawMessage{}
	for _, row := range page.Rows {
		seen.add([]TaskInstance{row.TaskInstance})
		fields[row.Name()] = row.Fields
	}
	tasks := seen.selected(TaskFilter{})
	if len(tasks) < page.Total { // the pages lost rows, which are then without their fields
		tasks, err = c.TaskInstances(ctx, run, TaskFilter{})
	}
	page.Rows = nil
	for _, t := range tasks {
		page.Rows = append(page.Rows, Rendered{t, fields[t.Name()]})
	}
	return page, err
}

// XComValue reads one XCom as JSON. Before 2.10, and if it pickles them, Airflow gives a string as [Client.XComText] does.
func (c *Client) XComValue(ctx context.Context, ref Ref, key string) (json.RawMessage, error) {
	value, err := c.xcom(ctx, ref, key, url.Values{"stringify": {"false"}})
	if statusOf(err) == http.StatusBadRequest {
		return c.xcom(ctx, ref, key, url.Values{})
	}
	return value, err
}

// XComText reads one XCom of Airflow 2 as Python prints it. Unlike its JSON, that keeps the order of a dict's keys.
func (c *Client) XComText(ctx context.Context, ref Ref, key string) (text string, err error) {
	value, err := c.xcom(ctx, ref, key, url.Values{})
	_ = json.Unmarshal(value, &text) // null has no text
	return text, err
}

func (c *Client) xcom(ctx context.Context, ref Ref, key string, query url.Values) (json.RawMessage, error) {
	if ref.mapped() {
		query.Set("map_index", strconv.Itoa(*ref.MapIndex))
	}
	var reply struct {
		Value json.RawMessage `json:"value"`
	}
	err := c.get(ctx, ref.taskPath()+"/xcomEntries/"+escape(key), query, &reply)
	return reply.Value, err
}
