package repo

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

// A Question is one thing that was asked of the files. What was worked out from
// them holds for as long as each Question has the same [Snapshot.Answer].
type Question struct {
	Kind QuestionKind
	// Installed is set if it was asked of the virtualenv.
	Installed bool
	// A look-up's name is kept in two parts, as joining them would cost more than it does.
	Name, Entry string
}

// A QuestionKind says what was asked.
type QuestionKind uint8

// The last three could be answered by listings. They have kinds of their own, so that not every new file changes them.
const (
	contents      QuestionKind = iota // of the file Name
	listing                           // of the folder Name
	lookUp                            // of Entry in the folder Name
	emptiness                         // of the folder Name
	setUpFiles                        // which files in the folder Name say what is installed
	topLevelHomes                     // which folders near the top have the module Name
)

// A trace is what one piece of work has asked, itself and through the remembered results that it used.
type trace struct {
	asked map[Question]struct{}
	used  map[*trace]struct{}
}

// A tracer writes to the trace of the work in hand. A nil one records nothing.
type tracer struct{ current *trace }

func (t *tracer) note(q Question) {
	if t == nil {
		return
	} else if t.current.asked == nil {
		t.current.asked = map[Question]struct{}{}
	}
	t.current.asked[q] = struct{}{}
}

func (t *tracer) use(other *trace) {
	if t == nil || other.asked == nil && other.used == nil {
		return
	} else if t.current.used == nil {
		t.current.used = map[*trace]struct{}{}
	}
	t.current.used[other] = struct{}{}
}

// into does some work, and writes what it asks to another trace.
func (t *tracer) into(other *trace, work func()) {
	if t != nil {
		defer func(outer *trace) { t.current = outer }(t.current)
		t.current = other
	}
	work()
}

func (f *Files) note(kind QuestionKind, name, entry string) {
	if f.tracer != nil {
		f.tracer.note(Question{kind, f.root == SitePackages, name, entry})
	}
}

// Fork returns a view of the same files for another goroutine, which has been asked nothing so far.
func (s *Snapshot) Fork() *Snapshot {
	if s.tracer == nil {
		return s
	}
	fork, files := *s, *s.Files
	fork.Files, files.tracer = &files, &tracer{&trace{}}
	if s.virtualenv != nil {
		env, installed := *s.virtualenv, *s.virtualenv.Files
		fork.virtualenv, env.Files, installed.tracer = &env, &installed, files.tracer
	}
	return &fork
}

// Questions yields all that a view was asked, in no order and perhaps more than once. It needs [Options.Traced].
func (s *Snapshot) Questions(yield func(Question) bool) {
	pending, seen := []*trace{s.tracer.current}, map[*trace]bool{}
	for i := 0; i < len(pending); i++ {
		for q := range pending[i].asked {
			if !yield(q) {
				return
			}
		}
		for used := range pending[i].used {
			if !seen[used] {
				seen[used], pending = true, append(pending, used)
			}
		}
	}
}

// Layout describes what was worked out when the files were opened, which no Question covers.
func (s *Snapshot) Layout() string {
	return fmt.Sprintf("%#v", []any{s.Dir, s.Base, s.Only, s.DAGs, s.Mounts, s.given, s.usual, s.virtualenv != nil, s.virtualenv != nil && s.virtualenv.Whole})
}

// An Answer is the hash of what a Question yields. It is Unsettled for a file that changed while it was in use.
type Answer uint64

// Unsettled equals no other Answer, and must not be taken to equal itself.
const Unsettled Answer = 0

func hashOf(data []byte, err error) Answer {
	if err != nil {
		data = []byte("\x00" + err.Error())
	}
	sum := sha256.Sum256(data)
	return Answer(binary.LittleEndian.Uint64(sum[:]) | 1)
}

// Answer gives what this Snapshot and its forks have seen, or else looks now. Asking it is not traced.
func (s *Snapshot) Answer(q Question) Answer {
	quiet, files := *s, *s.Files
	if q.Installed {
		files = *s.virtualenv.Files
	}
	quiet.Files, files.tracer = &files, &tracer{&trace{}}
	var text []byte
	switch q.Kind {
	case contents:
		return files.answerFor(q.Name)
	case lookUp:
		entry, err := files.entry(q.Name, q.Entry)
		if err != nil {
			return hashOf(nil, err)
		}
		mode, err := files.typeIn(q.Name, q.Entry)
		return hashOf([]byte(entry.Type().String()+mode.String()), err)
	case emptiness:
		return hashOf(fmt.Append(nil, files.isEmpty(q.Name)), nil)
	case topLevelHomes:
		return hashOf([]byte(strings.Join(quiet.homesOf(q.Name), "\x00")), nil)
	}
	entries, err := files.list(q.Name)
	for _, e := range entries {
		if q.Kind == listing || describesSetUp(e.Name()) {
			text = append(binary.LittleEndian.AppendUint32(append(text, e.Name()...), uint32(e.Type())), 0)
		}
	}
	return hashOf(text, err)
}

// digests holds the hash of each file as it was read, by name. Hashing it later could miss an edit in between.
type digests struct{ sync.Map }

func (d *digests) note(name string, data []byte, err error) {
	if d == nil {
		return
	}
	now := hashOf(data, err)
	if before, known := d.LoadOrStore(name, now); known && before != now {
		d.Store(name, Unsettled)
	}
}

func (f *Files) answerFor(name string) Answer {
	if _, known := f.digests.Load(name); !known {
		_, giveBack, _ := f.Borrow(name) // a failure is an answer too
		giveBack()
	}
	answer, _ := f.digests.Load(name)
	return answer.(Answer)
}

// isEmpty reports whether a folder has nothing in it, or cannot be listed.
func (f *Files) isEmpty(folder string) bool {
	return len(f.listFor(emptiness, folder)) == 0
}

// listFor is List for one who asks less than all of it.
func (f *Files) listFor(kind QuestionKind, folder string) []fs.DirEntry {
	name, inside := f.Rel(folder)
	if !inside {
		return nil
	}
	f.note(kind, name, "")
	entries, _ := f.list(name) // a failure leaves none
	return entries
}
