package test

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

var (
	chaosSeeds = flag.String("seeds", "", "run the full form of each storm on these seeds, as in 7 or 1-10")
	chaosRuns  = flag.Int("runs", 20_000, "runs for each seed")
	chaosRate  = flag.Int("rate", 250, "runs that each seed starts a second")
)

// TestChaos is `make chaos`. With no -seeds it is the short form.
func TestChaos(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, w weather) {
		if report := stormOnAServer(t, w).require(); *chaosSeeds != "" && (report.Unknown == 0 || report.Requeued == 0) {
			t.Error("the faults cut no call short, or lost no task")
		}
	})
}

func TestChaosOnACluster(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, w weather) {
		s := stormOnACluster(t, w)
		s.require()
		mendABatch(t, apitest.New(t, s.schedulers[0].process.awaitReady()))
	})
}

func TestKillingASentinelsMasterLosesNothingAcknowledged(t *testing.T) {
	stormOnSentinels(t, func(s *redistest.Sentinel) { s.KillMaster() })
}

func TestAManualSentinelFailoverLosesNothingAcknowledged(t *testing.T) {
	stormOnSentinels(t, (*redistest.Sentinel).Failover)
}

func eachSeed(t *testing.T, test func(*testing.T, weather)) {
	if *chaosSeeds == "" {
		test(t, shortWeather(t))
		return
	}
	from, to, _ := strings.Cut(*chaosSeeds, "-")
	first, last := stridetest.Must(strconv.Atoi(from))(t), stridetest.Must(strconv.Atoi(cmp.Or(to, from)))(t)
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			w := shortWeather(t)
			w.seed, w.runs, w.ticks, w.patience = uint64(seed), *chaosRuns, *chaosRuns*int(time.Second/tick) / *chaosRate, 5*time.Minute
			test(t, w)
		})
	}
}

func shortWeather(t *testing.T) weather {
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return weather{seed: 1, runs: 400, ticks: 34, patience: 2 * time.Minute, programs: binaries}
}

// leastRights is the ACL user that the manual gives. Every storm runs as it.
func leastRights(t *testing.T) redistest.Option {
	rules := regexp.MustCompile(`ACL SETUSER stride on >PASSWORD (.*)`).FindSubmatch(stridetest.Must(os.ReadFile(failuresPage))(t))
	return redistest.User(string(rules[1]))
}

const failuresPage = "../docs/failures.md"

func stormOnSentinels(t *testing.T, failover func(*redistest.Sentinel)) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, w weather) {
		w.ticks = w.ticks * 2 / 3
		sentinels := redistest.StartSentinel(t, 2, leastRights(t))
		s := newStorm(t, sentinels.Deployment, w)
		s.blow(w.ticks / 4)
		failover(sentinels)
		s.require()
	})
}

// stormOnAServer begins with the two faults that every seed must have.
func stormOnAServer(t *testing.T, w weather) *storm {
	s := newStorm(t, redistest.Start(t, redistest.FsyncAlways(), leastRights(t)).Alone(), w)
	s.blow(4)
	s.cause(freezeWorker)
	s.blow(1)
	s.cause(killRedis)
	s.blow(w.ticks-s.now, slices.Concat(processFaults, serverFaults)...)
	return s
}

// stormOnACluster first sees how the load spreads. Then, among other faults, the
// slot of a partition migrates, a master is killed, and another steps down.
func stormOnACluster(t *testing.T, w weather) *storm {
	cluster := redistest.StartCluster(t, 1, leastRights(t))
	s, part := newStorm(t, cluster.Deployment, w), w.ticks/4
	wantEvenSpread(t, cluster.Masters(), func() { s.blow(part) })
	s.cause(freezeWorker)
	slotOf := func(partition int) int { return cluster.Slot(fmt.Sprintf("stride:{{%d}:", partition)) }
	for _, f := range []fault{
		{"slot migration", func(*storm) bool {
			for _, slot := range []int{slotOf(0), slotOf(1 + s.dice.IntN(15))} { // the first has what all partitions share
				owner := cluster.Owner(slot)
				cluster.Migrate(slot, slices.DeleteFunc(cluster.Masters(), func(m *redistest.Server) bool { return m == owner })[s.dice.IntN(2)])
			}
			return true
		}},
		{"CLUSTER FAILOVER", func(*storm) bool {
			cluster.Failover(cluster.Owner(slotOf(s.dice.IntN(16))))
			return true
		}},
		{"SIGKILL of a master", func(*storm) bool {
			master := cluster.Owner(slotOf(s.dice.IntN(16)))
			cluster.KillMaster(master)
			master.Restart()
			cluster.AwaitWhole()
			return true
		}},
	} {
		s.cause(f)
		s.blow(part*2/3, processFaults...)
	}
	return s
}

func wantEvenSpread(t *testing.T, masters []*redistest.Server, load func()) {
	const field = "total_commands_processed"
	counts, total := make([]int, len(masters)), 0
	for i, master := range masters {
		counts[i] = -master.Count(field)
	}
	load()
	for i, master := range masters {
		counts[i] += master.Count(field)
		total += counts[i]
	}
	t.Logf("commands by master: %v", counts)
	if mean := float64(total) / float64(len(masters)); float64(slices.Max(counts)) > 1.25*mean || float64(slices.Min(counts)) < 0.75*mean {
		t.Errorf("the masters' commands, %v, are not within 25%% of their mean", counts)
	}
}

// mendABatch blocks runs in many partitions, and retries them with one call.
func mendABatch(t *testing.T, api apitest.Caller) {
	const runs = 40
	api.Put("/v1/workflows/broken", `{name: broken, start: a, nodes: {a: {type: end, output: "${missing}"}}}`).Want(http.StatusOK)
	for i := range runs {
		api.Post("/v1/runs?wait=1m", fmt.Sprintf(`{"workflow": "broken", "id": "b%d"}`, i)).Want(http.StatusCreated, `"status":"blocked"`)
	}
	api.Get("/v1/incidents").Want(http.StatusOK, fmt.Sprint(`"count":`, runs))
	if reply := api.Post("/v1/runs/batch", `{"op": "retry", "filter": {"workflow": "broken"}, "vars": {"missing": 1}}`); reply.Status/100 != 2 {
		t.Fatal(reply.Body)
	}
	redistest.Eventually(t, "the batch to mend every run", func() bool {
		return strings.Count(api.Get("/v1/runs?workflow=broken&status=completed").Body, `"id"`) == runs
	})
	api.Get("/v1/incidents").Want(http.StatusOK, `"items":[]`)
}
