package rehearse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/taskcode/runcontext"
)

// MaxXComs is how many are read for one run.
const MaxXComs = 300

const (
	unmapped    = -1
	returnValue = "return_value"
	skipsKey    = "skipmixin_key" // the XCom in which Airflow notes whom a task skips
)

// Airflow is the instance whose runs are rehearsed.
type Airflow interface {
	// Runs returns a DAG's latest runs that have ended, or none if there is no such DAG.
	Runs(ctx context.Context, dagID string) ([]Run, error)
	// XCom returns nil if there is none.
	XCom(ctx context.Context, run *Run, task *TaskInstance, key string) (*XCom, error)
	// XComKeys lists those of a task instance.
	XComKeys(ctx context.Context, run *Run, task *TaskInstance) ([]string, error)
}

// A Run is what Airflow recorded of one.
type Run struct {
	DAGID, ID, Type, State string
	// StartsAt is when it was due. The other dates may be zero on Airflow 3.
	dag.RunDates
	Conf  json.RawMessage
	Tasks []*TaskInstance
	// Unread says why Tasks were not read, if so.
	Unread string
}

// A TaskInstance is what Airflow recorded of one.
type TaskInstance struct {
	TaskID, Operator string
	MapIndex, Try    int
	State            dag.State
	// Fields are its rendered template fields, if Airflow still has them.
	Fields map[string]json.RawMessage
}

// An XCom is a recorded value.
type XCom struct {
	JSON json.RawMessage
	// Printed is the value as Python prints it, where JSON has lost the order of its keys.
	Printed string
	// MayBePrinted says that a string may stand for the value that is printed so.
	MayBePrinted bool
	// Unread is why Airflow did not give it, if so.
	Unread string
}

func (t *TaskInstance) name() string {
	if t.MapIndex == unmapped {
		return t.TaskID
	}
	return t.TaskID + "[" + strconv.Itoa(t.MapIndex) + "]"
}

// isEmpty reports whether the task does nothing. The scheduler ends it without a try.
func (t *TaskInstance) isEmpty() bool {
	return t.Operator == "EmptyOperator" || t.Operator == "DummyOperator"
}

func (t *TaskInstance) ran() bool {
	return t.State == dag.Success || t.State == dag.Failed || t.skippedItself()
}

// skippedItself is also true of one that ran, was cleared, and was then skipped by another.
func (t *TaskInstance) skippedItself() bool { return t.State == dag.Skipped && t.Try > 0 }

func (t *TaskInstance) wasMarked() bool { return t.ran() && t.Try == 0 && !t.isEmpty() }

// fate says what became of it, after "Airflow".
func (t *TaskInstance) fate() string {
	switch {
	case t.ran():
		return "ran it"
	case t.State == dag.Skipped:
		return "skipped it"
	}
	return "did not run it"
}

// A record is a run, with its XComs read as they are needed.
type record struct {
	*Run
	copies map[string][]*TaskInstance // in the order of their map indexes

	read  func(*TaskInstance, string) (*XCom, error)
	list  func(*TaskInstance) ([]string, error)
	xcoms map[xcomKey]*XCom
	keys  map[*TaskInstance][]string
	// err is the first that reading gave. It ends the rehearsal.
	err     error
	secrets []string
}

type xcomKey struct {
	task *TaskInstance
	key  string
}

func newRecord(ctx context.Context, airflow Airflow, run *Run) *record {
	r := &record{Run: run, copies: map[string][]*TaskInstance{}, xcoms: map[xcomKey]*XCom{}, secrets: secretsIn("conf", run.Conf)}
	r.read = func(t *TaskInstance, key string) (*XCom, error) { return airflow.XCom(ctx, run, t, key) }
	r.list, r.keys = func(t *TaskInstance) ([]string, error) { return airflow.XComKeys(ctx, run, t) }, map[*TaskInstance][]string{}
	for _, t := range run.Tasks {
		if t.State != "removed" {
			r.copies[t.TaskID] = append(r.copies[t.TaskID], t)
		}
	}
	return r
}

func (r *record) mayRead() bool { return r.err == nil && len(r.xcoms)+len(r.keys) < MaxXComs }

// onlyKey returns the key of a task instance's XCom if it has just one, and otherwise "".
func (r *record) onlyKey(t *TaskInstance) string {
	if _, known := r.keys[t]; !known && r.mayRead() {
		r.keys[t], r.err = r.list(t)
	}
	if len(r.keys[t]) != 1 {
		return ""
	}
	return r.keys[t][0]
}

// xcom returns what a task instance pushed, or nil.
func (r *record) xcom(in *eval.Interp, t *TaskInstance, key string) eval.Value {
	x, known := r.xcoms[xcomKey{t, key}]
	switch {
	case !t.ran() || t.isEmpty():
		return nil
	case known:
	case !r.mayRead():
		return in.Unknown("an XCom beyond the %d that are read for a run", MaxXComs)
	default:
		if x, r.err = r.read(t, key); x != nil {
			r.secrets = append(r.secrets, secretsOfXCom(t.TaskID, key, x.JSON)...)
		}
		r.xcoms[xcomKey{t, key}] = x
	}
	if x == nil {
		return nil
	}
	return x.value(in, t)
}

func (x *XCom) value(in *eval.Interp, t *TaskInstance) eval.Value {
	if x.Unread != "" {
		return in.Unknown("an XCom that could not be read: %s", x.Unread)
	}
	v := runcontext.FromJSON(in, cmp.Or(string(x.JSON), "null"))
	if ordered := literal(in, x.Printed); ordered != nil {
		v = ordered
	}
	text, isText := v.(eval.Str)
	switch mayBePrinted := x.MayBePrinted && !strings.Contains(t.Operator, "Bash"); {
	case strings.Contains(string(text), "://") && strings.Contains(string(text), "/"+t.TaskID+"/"):
		return in.Unknown("the XCom of %s, which a custom backend may hold", t.name())
	case isText && mayBePrinted && !isPrintedObject(string(text), true) && isPrintedLiteral(in, text):
		return eval.Mark(v, in.Origin(eval.Assumed, "the XCom of %s is a string, and not what Airflow printed so", t.name()))
	default:
		return untagged(in, v, mayBePrinted)
	}
}

func isPrintedLiteral(in *eval.Interp, text eval.Str) bool {
	v := literal(in, string(text))
	_, isQuoted := v.(eval.Str)
	return v != nil && !isQuoted && in.Repr(v) == eval.Value(text)
}

// isPrintedObject recognises how Airflow's API spells an object that it does not load. Airflow 2 puts a set or a tuple in brackets.
func isPrintedObject(text string, inBrackets bool) bool {
	return strings.Contains(text, "@version=") || inBrackets && strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")")
}

// untagged undoes what Airflow's serialiser makes of a tuple. Any other object that it tagged or printed is unknown.
func untagged(in *eval.Interp, v eval.Value, mayBePrinted bool) eval.Value {
	switch v := v.(type) {
	case eval.Str:
		if isPrintedObject(string(v), mayBePrinted) {
			return in.Unknown("an XCom that Airflow gives only as text")
		}
	case *eval.List:
		items := in.All(v)
		for i, item := range items {
			in.SetItem(v, eval.Int(i), untagged(in, item, mayBePrinted))
		}
	case *eval.Dict:
		if class := v.Lookup("__classname__"); class == eval.Value(eval.Str("builtins.tuple")) {
			return eval.NewTuple(in.All(untagged(in, v.Lookup("__data__"), mayBePrinted))...)
		} else if class != nil {
			return in.Unknown("a %s, which Airflow serialised", fmt.Sprint(class))
		}
		for _, entry := range v.Entries() {
			in.SetItem(v, entry.Key, untagged(in, entry.Value, mayBePrinted))
		}
	}
	return v
}

// literal is ast.literal_eval, and nil for any other text.
func literal(in *eval.Interp, text string) (v eval.Value) {
	if text == "" || in.Try(func() { v = in.Call(in.Attr(in.Import("ast"), "literal_eval"), eval.Str(text)) }) != nil || eval.OriginOf(v) != nil {
		return nil
	}
	return v
}

// pendulumAt is a time as a task or a flow is given it.
func pendulumAt(in *eval.Interp, t time.Time) eval.Value {
	return in.Call(in.Attr(in.Import("pendulum"), "parse"), eval.Str(runcontext.ISOFormat(t)))
}
