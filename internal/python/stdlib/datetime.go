package stdlib

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// A DateTime is the payload of a datetime or date, also of pendulum's; get it
// with eval.Payload. That of a timedelta is a time.Duration.
type DateTime struct {
	// Time is in UTC if the value is naive.
	Time time.Time
	// Zone is "" if the value is naive, else such as "UTC", "Europe/Paris" or "+02:00".
	Zone string
	// DateOnly marks a date.
	DateOnly bool
}

const day = 24 * time.Hour

// dateTypes are the classes of the datetime module and of pendulum.
type dateTypes struct {
	date, datetime, timedelta, time, tzinfo *eval.Class
	pendulumDate, pendulumDateTime          *eval.Class
}

var dates = sync.OnceValue(func() *dateTypes {
	t := &dateTypes{}
	t.tzinfo = eval.NewClass("datetime.tzinfo", t.zoneMembers())
	t.timedelta = eval.NewClass("datetime.timedelta", t.timedeltaMembers())
	t.time = eval.NewClass("datetime.time", timeOfDayMembers())
	t.date = eval.NewClass("datetime.date", t.dateMembers())
	t.datetime = eval.NewClass("datetime.datetime", t.datetimeMembers(), t.date)
	t.pendulumDate = eval.NewClass("pendulum.Date", t.pendulumMembers(), t.date)
	t.pendulumDateTime = eval.NewClass("pendulum.DateTime", t.pendulumMembers(), t.datetime)
	return t
})

func datetimeModule() eval.Members {
	t := dates()
	timezone := computed(func(in *interp) value {
		return eval.NewClass("datetime.timezone", methods("timezone", natives{
			"__new__": func(in *interp, a *args) value {
				return t.newZone(in, fixedZone(int(payload[time.Duration](in, in.Need(a, 1, "offset")).Seconds())))
			},
		}, eval.Members{"utc": t.utc(in)}), t.tzinfo)
	})
	return eval.Members{"date": t.date, "datetime": t.datetime, "timedelta": t.timedelta, "time": t.time, "tzinfo": t.tzinfo, "timezone": timezone, "UTC": computed(t.utc)}
}

// volatile is a function whose result differs at every run.
func volatile(reason string) eval.NativeFunc {
	return func(in *interp, a *args) value {
		return &eval.Unknown{Origin: in.Origin(eval.Volatile, reason), Holds: a.Pos}
	}
}

func now(in *interp, _ *args) value {
	return &eval.Unknown{Origin: in.Origin(eval.Volatile, "the current time")}
}

var dateFields = [...]string{"year", "month", "day", "hour", "minute", "second", "microsecond"}

func (d DateTime) fields() [7]int {
	t := d.Time
	return [7]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
}

func (d DateTime) zone() Zone { return Zone{d.Zone, d.Time.Location()} }

// wall returns the same reading of the clock in another zone.
func (d DateTime) wall(z Zone) DateTime {
	f := d.fields()
	return DateTime{time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, z.Location), z.Name, d.DateOnly}
}

// withFields reads year, month and so on from a call, over those of f.
func withFields(in *interp, a *args, f [7]int, z Zone, dateOnly bool) DateTime {
	for i, name := range dateFields {
		f[i] = intOr(in, a, i, name, f[i])
	}
	naive := DateTime{Time: time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, time.UTC), DateOnly: dateOnly}
	if naive.fields() != f || f[0] < 1 || f[0] > 9999 {
		in.Raise("ValueError", "%d-%02d-%02d %02d:%02d:%02d is out of range for a date", f[0], f[1], f[2], f[3], f[4], f[5])
	}
	return naive.wall(z)
}

// like returns d as an instance of the class of v.
func like(in *interp, v value, d DateTime) value {
	if year := d.Time.Year(); year < 1 || year > 9999 {
		in.Raise("OverflowError", "date value out of range")
	}
	return in.NewObject(eval.ClassOf(v), d)
}

type dateFunc func(in *interp, d DateTime, a *args) value

func onDates(fns map[string]dateFunc) natives {
	wrapped := natives{}
	for name, fn := range fns {
		wrapped[name] = func(in *interp, a *args) value { return fn(in, payload[DateTime](in, a.Self), a) }
	}
	return wrapped
}

// comparisons makes the six comparison methods for objects whose payload is a T.
func comparisons[T any](compare func(in *interp, op syntax.Op, a, b T) int) eval.Members {
	fns := natives{}
	for name, op := range map[string]syntax.Op{"eq": syntax.Eq, "ne": syntax.NotEq, "lt": syntax.Lt, "le": syntax.LtE, "gt": syntax.Gt, "ge": syntax.GtE} {
		fns["__"+name+"__"] = func(in *interp, a *args) value {
			other, ok := eval.Payload[T](in.Known(in.Need(a, 0, "")))
			if !ok {
				return eval.NotImplemented
			}
			return eval.Bool(eval.Holds(op, compare(in, op, payload[T](in, a.Self), other)))
		}
	}
	return methods("comparison", fns)
}

func compareDates(in *interp, op syntax.Op, a, b DateTime) int {
	if a.DateOnly == b.DateOnly && (a.Zone == "") == (b.Zone == "") {
		return a.Time.Compare(b.Time)
	}
	if op != syntax.Eq && op != syntax.NotEq {
		in.Raise("TypeError", "can't compare dates, offset-naive and offset-aware datetimes with each other")
	}
	return 1
}

func (t *dateTypes) dateMembers() eval.Members {
	add := func(in *interp, d DateTime, a *args) value { return t.shift(in, a, d, 1) }
	fields := natives{}
	for i, name := range dateFields {
		fields[name] = func(in *interp, a *args) value { return eval.Int(payload[DateTime](in, a.Self).fields()[i]) }
	}
	members := onDates(map[string]dateFunc{
		"__add__": add, "__radd__": add,
		"__sub__": func(in *interp, d DateTime, a *args) value {
			other, ok := eval.Payload[DateTime](in.Known(in.Need(a, 0, "")))
			if !ok {
				return t.shift(in, a, d, -1)
			}
			if compareDates(in, syntax.Lt, d, other); d.Zone == other.Zone && !t.isPendulum(a.Self) {
				d, other = d.wall(naive()), other.wall(naive())
			}
			return t.newDuration(in, float64(d.Time.UnixMicro()-other.Time.UnixMicro()))
		},
		"__hash__": func(_ *interp, d DateTime, _ *args) value {
			return eval.NewTuple(eval.Str("datetime"), eval.Int(d.Time.UnixMicro()), eval.Bool(d.DateOnly), eval.Bool(d.Zone == ""))
		},
		"__str__": func(_ *interp, d DateTime, _ *args) value { return eval.Str(d.iso(" ")) },
		"__format__": func(in *interp, d DateTime, a *args) value {
			if format := text(in, a, 0, ""); format != "" {
				return eval.Str(strftime(in, d, format))
			}
			return in.ToStr(a.Self)
		},
		"isoformat": func(in *interp, d DateTime, a *args) value {
			in.Only(a, "sep")
			return eval.Str(d.iso(textOr(in, a, 0, "sep", "T")))
		},
		"strftime": func(in *interp, d DateTime, a *args) value {
			return eval.Str(strftime(in, d, text(in, a, 0, "format")))
		},
		"weekday":    func(_ *interp, d DateTime, _ *args) value { return eval.Int(d.weekday()) },
		"isoweekday": func(_ *interp, d DateTime, _ *args) value { return eval.Int(d.weekday() + 1) },
		"isocalendar": func(in *interp, d DateTime, _ *args) value {
			year, week := d.Time.ISOWeek()
			named := in.Call(in.Attr(in.Import("collections"), "namedtuple"), eval.Str("IsoCalendarDate"), eval.Str("year week weekday"))
			return in.Call(named, eval.Int(year), eval.Int(week), eval.Int(d.weekday()+1))
		},
		"replace": func(in *interp, d DateTime, a *args) value {
			z := d.zone()
			if given := a.Get(7, "tzinfo"); given != nil {
				z = zoneOf(in, given)
			}
			return like(in, a.Self, withFields(in, a, d.fields(), z, d.DateOnly))
		},
	})
	members["__new__"] = func(in *interp, a *args) value {
		c, a := constructing(in, a)
		if a.Keyword("tz") != nil {
			in.Raise("TypeError", "'tz' is an invalid keyword argument for %s(); write tzinfo", c.Name)
		}
		return in.NewObject(c, withFields(in, a, [7]int{}, zoneOf(in, a.Or(7, "tzinfo", eval.None)), !c.Extends(t.datetime)))
	}
	return methods("date", members, getters("date", fields), comparisons(compareDates), classMethods("date", natives{
		"today": now,
		"fromisoformat": func(in *interp, a *args) value {
			d := parseISO(in, text(in, a, 0, ""))
			d.DateOnly = !class(in, a.Self).Extends(t.datetime)
			return in.NewObject(class(in, a.Self), d)
		},
	}))
}

func (d DateTime) weekday() int { return (int(d.Time.Weekday()) + 6) % 7 }

func (d DateTime) midnight() DateTime {
	year, month, day := d.Time.Date()
	d.Time = time.Date(year, month, day, 0, 0, 0, 0, d.Time.Location())
	return d
}

// shift adds a timedelta to the clock's reading, as Python does; pendulum adds parts of a day to the instant.
func (t *dateTypes) shift(in *interp, a *args, d DateTime, sign time.Duration) value {
	delta, ok := eval.Payload[time.Duration](in.Known(in.Need(a, 0, "")))
	switch {
	case !ok:
		return eval.NotImplemented
	case d.DateOnly:
		delta -= (delta%day + day) % day
	case t.isPendulum(a.Self):
		d.Time = d.Time.Add(sign * delta)
		return like(in, a.Self, d)
	}
	moved := d.wall(naive())
	moved.Time = moved.Time.Add(sign * delta)
	return like(in, a.Self, moved.wall(d.zone()))
}

func (t *dateTypes) datetimeMembers() eval.Members {
	return methods("datetime", onDates(map[string]dateFunc{
		"date": func(in *interp, d DateTime, a *args) value {
			d = d.wall(naive()).midnight()
			if d.DateOnly = true; t.isPendulum(a.Self) {
				return in.NewObject(t.pendulumDate, d)
			}
			return in.NewObject(t.date, d)
		},
		"astimezone": convertZone,
		"timestamp": func(in *interp, d DateTime, _ *args) value {
			relyOnUTC(in, d.Zone)
			return eval.Float(float64(d.Time.UnixMicro()) / 1e6)
		},
	}), getters("datetime", onDates(map[string]dateFunc{
		"tzinfo": func(in *interp, d DateTime, _ *args) value { return t.newZone(in, d.zone()) },
	})), classMethods("datetime", natives{
		"now": now, "utcnow": now,
		"strptime": func(in *interp, a *args) value {
			return in.NewObject(class(in, a.Self), strptime(in, text(in, a, 0, ""), text(in, a, 1, "")))
		},
		"combine": func(in *interp, a *args) value {
			d, clock := payload[DateTime](in, in.Need(a, 0, "date")), in.Need(a, 1, "time")
			f := d.fields()
			for i := 3; i < len(f); i++ {
				f[i] = int(in.Int(in.Attr(clock, dateFields[i])))
			}
			return in.NewObject(class(in, a.Self), withFields(in, &args{}, f, zoneOf(in, a.Or(2, "tzinfo", in.Attr(clock, "tzinfo"))), false))
		},
	}))
}

func relyOnUTC(in *interp, zone string) {
	if zone == "" {
		in.Rely(in.Origin(eval.Assumed, "the machine's time zone is UTC"))
	}
}

func convertZone(in *interp, d DateTime, a *args) value {
	if !in.Given(a.Get(0, "tz")) {
		return in.Unknown("the machine's time zone")
	}
	z := zoneOf(in, a.Get(0, "tz"))
	relyOnUTC(in, d.Zone)
	return like(in, a.Self, DateTime{Time: d.Time.In(z.Location), Zone: z.Name})
}

// timeOfDayMembers make a time, which keeps its fields as attributes.
func timeOfDayMembers() eval.Members {
	return methods("time", natives{"__init__": func(in *interp, a *args) value {
		self := object(in, a.Self)
		for i, name := range dateFields[3:] {
			in.Store(&self.Attrs, name, a.Or(i, name, eval.Int(0)))
		}
		in.Store(&self.Attrs, "tzinfo", a.Or(4, "tzinfo", eval.None))
		return nil
	}, "__eq__": func(in *interp, a *args) value {
		other, ok := in.Known(in.Need(a, 0, "")).(*eval.Object)
		return eval.Bool(ok && in.Equal(&object(in, a.Self).Attrs, &other.Attrs))
	}})
}

func (t *dateTypes) newDuration(in *interp, microseconds float64) value {
	if !(math.Abs(microseconds) < math.MaxInt64/1000) {
		unsupported(in, "a time span of centuries")
	}
	return in.NewObject(t.timedelta, time.Duration(math.RoundToEven(microseconds))*time.Microsecond)
}

func (t *dateTypes) makeDuration(in *interp, a *args) value {
	names := []string{"days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks"}
	in.Only(a, names...)
	total := 0.0
	for i, unit := range []time.Duration{day, time.Second, time.Microsecond, time.Millisecond, time.Minute, time.Hour, 7 * day} {
		total += in.Float(a.Or(i, names[i], eval.Int(0))) * float64(unit.Microseconds())
	}
	return t.newDuration(in, total)
}

// normalised splits a time span as timedelta does.
func normalised(d time.Duration) (days, seconds, microseconds int64) {
	within := (d%day + day) % day
	return int64((d - within) / day), int64(within / time.Second), (within % time.Second).Microseconds()
}

func (t *dateTypes) timedeltaMembers() eval.Members {
	self := func(in *interp, a *args) time.Duration { return payload[time.Duration](in, a.Self) }
	operator := func(op syntax.Op) eval.NativeFunc {
		return func(in *interp, a *args) value {
			left, right := eval.Int(self(in, a).Microseconds()), in.Known(in.Need(a, 0, ""))
			span, isSpan := eval.Payload[time.Duration](right)
			if _, isObject := right.(*eval.Object); isSpan {
				right = eval.Int(span.Microseconds())
			} else if isObject || op == syntax.Add || op == syntax.Sub {
				return eval.NotImplemented
			}
			result := in.Binary(op, left, right)
			if isSpan && (op == syntax.Div || op == syntax.FloorDiv) {
				return result
			}
			return t.newDuration(in, in.Float(result))
		}
	}
	part := func(i int) eval.NativeFunc {
		return func(in *interp, a *args) value {
			days, seconds, microseconds := normalised(self(in, a))
			return eval.Int([]int64{days, seconds, microseconds}[i])
		}
	}
	return methods("timedelta", natives{
		"__new__": func(in *interp, a *args) value { _, a = constructing(in, a); return t.makeDuration(in, a) },
		"__add__": operator(syntax.Add), "__sub__": operator(syntax.Sub), "__mul__": operator(syntax.Mult), "__rmul__": operator(syntax.Mult),
		"__truediv__": operator(syntax.Div), "__floordiv__": operator(syntax.FloorDiv), "__mod__": operator(syntax.Mod),
		"__neg__":       func(in *interp, a *args) value { return in.NewObject(t.timedelta, -self(in, a)) },
		"__abs__":       func(in *interp, a *args) value { return in.NewObject(t.timedelta, self(in, a).Abs()) },
		"__bool__":      func(in *interp, a *args) value { return eval.Bool(self(in, a) != 0) },
		"__hash__":      func(in *interp, a *args) value { return eval.NewTuple(eval.Str("timedelta"), eval.Int(self(in, a))) },
		"total_seconds": func(in *interp, a *args) value { return eval.Float(self(in, a).Seconds()) },
		"__str__": func(in *interp, a *args) value {
			days, seconds, microseconds := normalised(self(in, a))
			s := strings.TrimSuffix(fmt.Sprintf("%d:%02d:%02d.%06d", seconds/3600, seconds/60%60, seconds%60, microseconds), ".000000")
			switch days {
			case 0:
			case 1, -1:
				s = fmt.Sprintf("%d day, %s", days, s)
			default:
				s = fmt.Sprintf("%d days, %s", days, s)
			}
			return eval.Str(s)
		},
	}, getters("timedelta", natives{"days": part(0), "seconds": part(1), "microseconds": part(2)}),
		comparisons(func(_ *interp, _ syntax.Op, a, b time.Duration) int { return cmp.Compare(a, b) }))
}
