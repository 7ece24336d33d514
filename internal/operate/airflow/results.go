package airflow

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
)

// Rendered is a task instance's template fields, as Airflow rendered, masked and shortened them.
type Rendered struct {
	TaskID   string                     `json:"task_id"`
	MapIndex int                        `json:"map_index"`
	Fields   map[string]json.RawMessage `json:"rendered_fields"`
}

// RenderedFields lists those of a run's first task instances. Airflow keeps them only for each task's latest runs.
func (c *Client) RenderedFields(ctx context.Context, run Ref, most int) (Page[Rendered], error) {
	return list[Rendered](ctx, c, run.runPath()+"/taskInstances", "task_instances", nil, Window{Limit: most})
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
