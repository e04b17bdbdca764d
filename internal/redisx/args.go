package redisx

import (
	"strconv"
	"sync"
)

// Words are the arguments of a bundled call. Their memory is used again, so that
// a word costs no allocation.
type Words struct {
	text  []byte
	words []word
	bytes int
}

// word goes to go-redis by pointer, which takes no allocation.
type word []byte

func (w *word) MarshalBinary() ([]byte, error) { return *w, nil }

var spareWords = sync.Pool{New: func() any { return new(Words) }}

// NewWords starts with a word for each text. They are good for one call of Bundler.Do.
func NewWords(texts ...string) *Words { return spareWords.Get().(*Words).Add(texts...) }

func (w *Words) release() {
	if w.bytes <= largeCall {
		clear(w.words)
		*w = Words{text: w.text[:0], words: w.words[:0]}
		spareWords.Put(w)
	}
}

func (w *Words) appendTo(args []any) []any {
	for i := range w.words {
		args = append(args, &w.words[i])
	}
	return args
}

// Len is the number of words.
func (w *Words) Len() int { return len(w.words) }

// Add adds a word for each text.
func (w *Words) Add(texts ...string) *Words {
	for _, text := range texts {
		w.Write(append(w.Buffer(), text...))
	}
	return w
}

// Int adds a number.
func (w *Words) Int(n int64) *Words { return w.Write(strconv.AppendInt(w.Buffer(), n, 10)) }

// Bool adds "1" or "0".
func (w *Words) Bool(b bool) *Words {
	if b {
		return w.Add("1")
	}
	return w.Add("0")
}

// Data adds a word that is not copied, and so must stay as it is.
func (w *Words) Data(data []byte) *Words {
	w.words, w.bytes = append(w.words, data), w.bytes+len(data)
	return w
}

// Buffer is to be appended to, and then passed to Write.
func (w *Words) Buffer() []byte { return w.text }

// Write adds as one word what has been appended to the Buffer.
func (w *Words) Write(buffer []byte) *Words {
	start := len(w.text)
	w.text = buffer
	return w.Data(buffer[start:])
}
