package purchase

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
)

const maxRequestBytes = 1 << 20

// Payment is money that has been sent.
type Payment struct {
	ID             string      `json:"id"`
	Amount         json.Number `json:"amount"`
	IdempotencyKey string      `json:"idempotency_key"`
}

// Finance stands in for a payment service: POST /payments pays, and
// GET /payments lists. It keeps payments in memory. The zero value is ready.
type Finance struct {
	mu       sync.Mutex
	payments []Payment
	byKey    map[string]Payment
}

// Handler returns the service's HTTP API.
func (f *Finance) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /payments", f.handlePayment)
	mux.HandleFunc("GET /payments", func(w http.ResponseWriter, _ *http.Request) { answer(w, f.Payments()) })
	return mux
}

// Payments lists the payments, oldest first.
func (f *Finance) Payments() []Payment {
	f.mu.Lock()
	defer f.mu.Unlock()
	return append([]Payment{}, f.payments...)
}

// Pay pays once for each key. Stride may repeat a call after a crash or a
// timeout, and then sends the same key: the answer is the first payment.
func (f *Finance) Pay(key string, amount json.Number) (Payment, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if first, seen := f.byKey[key]; seen {
		if first.Amount != amount {
			return Payment{}, fmt.Errorf("this idempotency key was used to pay %s, not %s", first.Amount, amount)
		}
		return first, nil
	}
	if f.byKey == nil {
		f.byKey = map[string]Payment{}
	}
	payment := Payment{ID: fmt.Sprintf("pay_%d", len(f.payments)+1), Amount: amount, IdempotencyKey: key}
	f.payments, f.byKey[key] = append(f.payments, payment), payment
	return payment, nil
}

func (f *Finance) handlePayment(w http.ResponseWriter, r *http.Request) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		http.Error(w, "a payment needs an Idempotency-Key header", http.StatusBadRequest)
		return
	}
	var order Payment
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&order) != nil || order.Amount == "" {
		http.Error(w, `the body must be JSON such as {"amount": 120.50}`, http.StatusBadRequest)
		return
	}
	payment, err := f.Pay(key, order.Amount)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	answer(w, payment)
}

func answer[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}
