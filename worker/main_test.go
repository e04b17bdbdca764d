package worker_test

import (
	"testing"

	"github.com/stride/stride/internal/testkit/redistest"
)

func TestMain(m *testing.M) { redistest.Main(m) }
