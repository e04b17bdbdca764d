package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// finance stands in for a payment service. It knows a purchase by its amount,
// and like a real one it pays once for each idempotency key.
type finance struct {
	url string

	mu       sync.Mutex
	calls    map[string][]string // amount -> the key of each call
	slow     map[string]bool     // amounts whose answer is held back
	held     int
	released chan struct{}
}

func newFinance(t testing.TB) *finance {
	f := &finance{calls: map[string][]string{}, slow: map[string]bool{}, released: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /payments", f.pay)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *finance) pay(w http.ResponseWriter, r *http.Request) {
	var payment struct{ Amount json.Number }
	key := r.Header.Get("Idempotency-Key")
	if err := json.NewDecoder(r.Body).Decode(&payment); err != nil || key == "" {
		http.Error(w, "a payment needs an amount and an Idempotency-Key", http.StatusBadRequest)
		return
	}
	if f.record(payment.Amount.String(), key) {
		select {
		case <-f.released:
		case <-r.Context().Done():
		}
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"id": %q}`, paymentID(key))
}

func paymentID(key string) string { return "payment-" + key }

func (f *finance) record(amount, key string) (slow bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[amount] = append(f.calls[amount], key)
	if f.slow[amount] {
		f.held++
	}
	return f.slow[amount]
}

// hold has a payment made, but not answered before release.
func (f *finance) hold(amount string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.slow[amount] = true
}

func (f *finance) holdsAll() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.held >= len(f.slow)
}

func (f *finance) release() { close(f.released) }

// keys returns the idempotency key of each call for an amount.
func (f *finance) keys(amount string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls[amount])
}
