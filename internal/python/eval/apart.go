package eval

import "fmt"

// Apart runs fn as in a process of its own: it has fresh budgets, and what it changes of older values is undone.
// Whatever stops it is returned, also beneath Run. Its result is an Unknown if it gives up.
func (in *Interp) Apart(fn func() Value) (v Value, err *Error) {
	outer, open, running, steps, bytes := in.position, in.open, in.running, in.steps, in.bytes
	start, epoch := len(in.writes), in.raiseFence()
	in.position, in.open, in.running, in.steps, in.bytes = position{frame: &in.base}, open+1, true, 0, 0
	defer func() {
		switch r := recover().(type) {
		case nil:
		case stop:
			err = r.err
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
