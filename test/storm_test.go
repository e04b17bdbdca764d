package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/client"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/test/chaos"
)

// tick is the unit of a storm's time, so that a seed fixes its order of faults.
const tick = 500 * time.Millisecond

// headStart is the ticks of load that go on while a fault holds the storm up.
const headStart = 8

// storm is two schedulers and three workers under a chaos.Load. Only the test's
// goroutine causes faults.
type storm struct {
	weather
	t     *testing.T
	redis *redistest.Deployment
	load  *chaos.Load
	dice  *rand.Rand

	schedulers, workers []*member
	callers             *member // the network of the Go and Asynq clients

	clock   <-chan time.Time
	now     int              // in ticks
	repairs map[int][]func() // by when they are due
	deck    []int
	caused  map[string]int
}

// weather is what a storm is to be like.
type weather struct {
	seed     uint64
	runs     int
	ticks    int // for which runs start
	patience time.Duration
	programs string                    // the folder that has them
	env      func(member int) []string // may be nil
}

// member is a place for a process, which outlasts each that is killed.
type member struct {
	program string
	env     []string
	proxy   *chaos.Proxy // nil unless Redis is one server
	process *process
	addr    atomic.Value
	ready   time.Time
	killed  bool
	ailing  bool
}

func newStorm(t *testing.T, deployment *redistest.Deployment, w weather) *storm {
	s := &storm{
		weather: w, t: t, redis: deployment, load: chaos.NewLoad(t, w.seed, w.runs), dice: rand.New(rand.NewPCG(w.seed, 1)),
		clock: time.Tick(tick), repairs: map[int][]func(){}, caused: map[string]int{},
	}
	s.callers = &member{}
	for i, program := range []string{"scheduler", "scheduler", "worker", "worker", "worker"} {
		m := &member{program: program}
		m.env = []string{
			"STRIDE_REDIS_URL=" + s.connect(m), "STRIDE_ADMIN_TOKEN=" + apitest.Token, "STRIDE_ENDPOINT_BANK=" + s.load.BankURL(),
			fmt.Sprint("STRIDE_INLINE=", i%2 == 0),
		}
		if w.env != nil {
			m.env = append(m.env, w.env(i)...)
		}
		if s.launch(m); program == "scheduler" {
			s.schedulers = append(s.schedulers, m)
		} else {
			s.workers = append(s.workers, m)
		}
	}
	s.load.Begin(t, s.target(), time.Duration(w.ticks)*tick)
	return s
}

// connect gives a member its URL. The servers of other deployments tell clients
// each other's addresses, which would lead round a proxy.
func (s *storm) connect(m *member) (url string) {
	if len(s.redis.Servers) > 1 {
		return s.redis.URL()
	}
	m.proxy = chaos.NewProxy(s.t, s.redis.Servers[0].Addr())
	return strings.Replace(s.redis.URL(), s.redis.Servers[0].Addr(), m.proxy.Addr(), 1)
}

func (s *storm) target() chaos.Target {
	url, plain := s.connect(s.callers), s.redis.Client()
	if s.callers.proxy != nil {
		plain = redis.NewClient(stridetest.Must(redis.ParseURL(url))(s.t))
		s.t.Cleanup(func() { _ = plain.Close() })
	}
	direct := stridetest.Must(client.Connect(s.t.Context(), url))(s.t)
	s.t.Cleanup(func() { _ = direct.Close() })
	return chaos.Target{
		API:    func() string { return s.schedulers[rand.IntN(len(s.schedulers))].addr.Load().(string) },
		Client: direct, Asynq: asynq.NewClientFromRedisClient(plain), Redis: s.redis, FailsOver: len(s.redis.Servers) > 1,
	}
}

func (s *storm) launch(m *member) {
	m.process = launchFile(s.t, filepath.Join(s.programs, m.program), m.env)
	m.addr.Store(m.process.awaitReady())
	m.ready, m.killed = time.Now(), false
}

func (s *storm) members() []*member { return slices.Concat(s.schedulers, s.workers) }

// blow causes one of the faults, if it is given any, at each tick. They are
// dealt as from a shuffled deck, so that none is left out.
func (s *storm) blow(ticks int, faults ...fault) {
	for range ticks {
		<-s.clock
		s.advance()
		if len(faults) == 0 {
			continue
		}
		if len(s.deck) == 0 {
			s.deck = s.dice.Perm(len(faults))
		}
		s.cause(faults[s.deck[0]])
		s.deck = s.deck[1:]
	}
}

func (s *storm) advance() {
	s.wantNoExit()
	s.now++
	s.load.Allow(s.runs * (s.now + headStart) / s.ticks)
	for _, repair := range s.repairs[s.now] {
		repair()
	}
	delete(s.repairs, s.now)
}

func (s *storm) wantNoExit() {
	for _, m := range s.members() {
		if p := m.process; !m.killed && p.hasExited() {
			log := p.log()
			if crash := regexp.MustCompile(`(?m)^[^{]`).FindStringIndex(log); crash != nil {
				log = log[crash[0]:]
			}
			s.t.Fatalf("a %s ended by itself, with %v:\n%.4000s", m.program, p.command.ProcessState, log)
		}
	}
}

func (s *storm) cause(f fault) {
	if f.strike(s) {
		s.caused[f.name]++
	}
}

// verdict lets the faults run their course, and then asks the checker.
func (s *storm) verdict() chaos.Report {
	for len(s.repairs) > 0 {
		s.blow(1)
	}
	calm := time.Now()
	report := s.load.Check(s.t.Context(), s.patience)
	s.wantNoExit()
	s.t.Logf("seed %d: %v; checked %v after the last fault; faults: %v", s.seed, report, time.Since(calm).Round(time.Second), s.caused)
	return report
}

// require fails the test at any violation.
func (s *storm) require() chaos.Report {
	report := s.verdict()
	for _, property := range slices.Sorted(maps.Keys(report.Violations)) {
		found := report.Violations[property]
		s.t.Errorf("seed %d, %d times untrue: %s", s.seed, len(found), property)
		for _, violation := range found[:min(len(found), 8)] {
			s.t.Logf("    %.600s", violation)
		}
	}
	return report
}
