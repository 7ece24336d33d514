package repo

import "sync"

// A cache computes each of its values once for all goroutines. Whoever gets a value is taken to have asked all that computing it did.
type cache[K comparable, V any] struct {
	mutex  sync.RWMutex
	values map[K]*cached[V]
}

type cached[V any] struct {
	once  sync.Once
	value V
	err   error
	trace trace
}

func (c *cache[K, V]) get(t *tracer, key K, compute func() (V, error)) (V, error) {
	c.mutex.RLock()
	slot := c.values[key]
	c.mutex.RUnlock()
	if slot == nil {
		c.mutex.Lock()
		if c.values == nil {
			c.values = map[K]*cached[V]{}
		}
		if slot = c.values[key]; slot == nil {
			slot = &cached[V]{}
			c.values[key] = slot
		}
		c.mutex.Unlock()
	}
	slot.once.Do(func() { t.into(&slot.trace, func() { slot.value, slot.err = compute() }) })
	t.use(&slot.trace)
	return slot.value, slot.err
}

// Memo computes something once for all who share f, such as the parsed form of
// a configuration file. The result must not be changed.
func (f *Files) Memo(key any, compute func() (any, error)) (any, error) {
	return f.memos.get(f.tracer, key, compute)
}

// Once is [Files.Memo] for what has a type and cannot fail.
func Once[V any](f *Files, key any, compute func() V) V {
	value, _ := f.Memo(key, func() (any, error) { return compute(), nil })
	return value.(V)
}
