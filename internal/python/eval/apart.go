package eval

import "fmt"

// apartSteps is less than MaxSteps, since a caller may evaluate thousands of functions apart.
const apartSteps = MaxSteps / 10

// Apart runs fn as in a process of its own: it has budgets of its own, and what it changes of older values is undone.
// Whatever stops it is returned, also beneath Run. Its result is an Unknown if it gives up.
func (in *Interp) Apart(fn func() Value) (v Value, err *Error) {
	outer, open, running, steps, bytes := in.position, in.open, in.running, in.steps, in.bytes
	start, epoch := len(in.writes), in.raiseFence()
	in.position, in.open, in.running, in.steps, in.bytes = position{frame: &in.base}, open+1, true, MaxSteps-apartSteps, 0
	defer func() {
		switch r := recover().(type) {
		case nil:
		case stop:
			if err = r.err; in.steps > MaxSteps {
				err.Message = fmt.Sprintf("the limit of %d steps", apartSteps)
			}
		default:
			err = &Error{Message: fmt.Sprint("internal error: ", r), Fault: true}
		}
		in.rollback(start, epoch)
		in.position, in.open, in.running, in.steps, in.bytes = outer, open+1, running, steps, bytes
		in.thrown, in.gaveUp = nil, nil
		in.release()
	}()
	err = in.Try(func() { v = in.guard(fn) })
	return v, err
}
