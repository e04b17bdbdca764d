package redisx

import (
	"strconv"
	"sync"
)

// Args are the arguments of a bundled call. Their memory is used again, so that
// an arg costs no allocation.
type Args struct {
	text  []byte
	args  []arg
	bytes int
}

// arg goes to go-redis by pointer, which takes no allocation.
type arg []byte

func (a *arg) MarshalBinary() ([]byte, error) { return *a, nil }

var argsPool = sync.Pool{New: func() any { return new(Args) }}

// NewArgs starts with an arg for each text. They are good for one call of Bundler.Do.
func NewArgs(texts ...string) *Args { return argsPool.Get().(*Args).Add(texts...) }

func (a *Args) release() {
	if a.bytes <= largeCall {
		clear(a.args)
		*a = Args{text: a.text[:0], args: a.args[:0]}
		argsPool.Put(a)
	}
}

func (a *Args) appendTo(argv []any) []any {
	for i := range a.args {
		argv = append(argv, &a.args[i])
	}
	return argv
}

// Len is the number of args.
func (a *Args) Len() int { return len(a.args) }

// Add adds an arg for each text.
func (a *Args) Add(texts ...string) *Args {
	for _, text := range texts {
		a.Write(append(a.Buffer(), text...))
	}
	return a
}

// Int adds a number.
func (a *Args) Int(n int64) *Args { return a.Write(strconv.AppendInt(a.Buffer(), n, 10)) }

// Bool adds "1" or "0".
func (a *Args) Bool(b bool) *Args {
	if b {
		return a.Add("1")
	}
	return a.Add("0")
}

// Data adds an arg that is not copied, and so must stay as it is.
func (a *Args) Data(data []byte) *Args {
	a.args, a.bytes = append(a.args, data), a.bytes+len(data)
	return a
}

// Buffer is to be appended to, and then passed to Write.
func (a *Args) Buffer() []byte { return a.text }

// Write adds as one arg what has been appended to the Buffer.
func (a *Args) Write(buffer []byte) *Args {
	start := len(a.text)
	a.text = buffer
	return a.Data(buffer[start:])
}
