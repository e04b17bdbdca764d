package chaos

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// bank is the outside world, and the ledger of what runs did to it. It gives
// every call a receipt of its own, so a receipt shows which call's result a run kept.
type bank struct {
	mu   sync.Mutex
	runs map[string]effects
}

// effects are a run's, and its children's, by name.
type effects map[string]*effect

type effect struct {
	calls []call
	cited map[int]bool // the calls whose receipts turned up in later calls or in an output
}

type call struct {
	key    string
	amount int
	at     time.Time
	taken  bool
}

var receipt = regexp.MustCompile(`([\w-]+)/([\w/-]+)#(\d+)`)

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var order struct {
		Effect string
		Amount int
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &order) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	b.cite(string(body))
	dice := int(crc32.ChecksumIEEE([]byte(order.Effect)))
	number, taken := b.record(order.Effect, call{key: r.Header.Get("Idempotency-Key"), amount: order.Amount, at: time.Now()}, max(dice%30-27, 0))
	if !taken {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if dice%7 == 0 { // so that every fault meets calls under way
		time.Sleep(time.Duration(dice%2000) * time.Millisecond)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `"%s#%d"`, order.Effect, number)
}

// record turns an effect's first calls away.
func (b *bank) record(path string, c call, refusals int) (number int, taken bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	run, name, _ := strings.Cut(path, "/")
	if b.runs[run] == nil {
		b.runs[run] = effects{}
	}
	e := b.runs[run][name]
	if e == nil {
		e = &effect{cited: map[int]bool{}}
		b.runs[run][name] = e
	}
	c.taken = len(e.calls) >= refusals
	e.calls = append(e.calls, c)
	return len(e.calls) - 1, c.taken
}

// cite notes the receipts in a text, and puts its effect's name in the place of
// each that the bank really gave.
func (b *bank) cite(text string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return receipt.ReplaceAllStringFunc(text, func(found string) string {
		parts := receipt.FindStringSubmatch(found)
		number, _ := strconv.Atoi(parts[3]) // the pattern has only digits
		e := b.runs[parts[1]][parts[2]]
		if e == nil || number >= len(e.calls) || !e.calls[number].taken {
			return found
		}
		e.cited[number] = true
		return parts[2]
	})
}

// firstTaken is when the effect happened, or the zero time if it did not.
func (e *effect) firstTaken() time.Time {
	if e != nil {
		for _, c := range e.calls {
			if c.taken {
				return c.at
			}
		}
	}
	return time.Time{}
}
