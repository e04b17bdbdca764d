package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/internal/testkit/redistest"
)

func TestBothPurchasesArePaid(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out strings.Builder
	if err := run(ctx, redistest.Start(t).URL(), &out); err != nil {
		t.Fatal(err)
	}
	const want = `120.50: paid as "pay_1"
9000: waiting for a manager
9000: paid as "pay_2"
`
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}
