// Command report reads the cells that run.sh has measured, and prints a table that
// sets Stride beside the best of each peer. It can draw the same as a chart.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/stride/stride/bench/bench"
)

var chartFile = flag.String("chart", "", "write an SVG chart to this file")

var (
	engines     = []string{"stride", "goworkflows", "dbos", "temporal"}
	engineNames = []string{"Stride", "go-workflows", "DBOS", "Temporal"}
	synced      = []string{"stride-always", "goworkflows-always", "dbos-direct", "dbos-queue", "temporal-always"}
	unsynced    = []string{"stride", "goworkflows", "dbos-direct-off", "dbos-queue-off", "temporal-file", "temporal-memory", "temporal-local"}
)

// cell holds the medians of a peer's rounds on a workload.
type cell struct {
	peer, workload      string
	rate, p50, decision float64
}

// row holds the best figures of each engine, by its place in engines.
type row struct {
	title string
	best  []cell
}

func main() {
	flag.Parse()
	cells, err := readCells(os.Stdin)
	bench.Check(err)
	rows := slices.Concat(compare(cells, unsynced, "no fsync"), compare(cells, synced, "fsync"))
	fmt.Printf("| Workload | %s | Runs/s against the best peer | Latency against the best |\n|%s\n", strings.Join(engineNames, " | "), strings.Repeat("---|", len(engines)+3))
	for _, r := range rows {
		r.print()
	}
	fmt.Print("\n| Also | Workload | Runs/s, and idle p50 |\n|---|---|---|\n")
	for _, c := range cells {
		if !slices.Contains(slices.Concat(synced, unsynced), c.peer) || c.workload == bench.PurchaseNodes {
			fmt.Printf("| %s | %s | %s |\n", c.peer, c.workload, c)
		}
	}
	if *chartFile != "" {
		bench.Check(os.WriteFile(*chartFile, draw(rows), 0o644))
	}
}

func readCells(r io.Reader) (cells []cell, err error) {
	rounds := map[cell][]bench.Report{}
	for lines := json.NewDecoder(r); ; {
		var round bench.Report
		if err := lines.Decode(&round); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		c := cell{peer: round.Peer, workload: round.Workload}
		if rounds[c] == nil {
			cells = append(cells, c)
		}
		rounds[c] = append(rounds[c], round)
	}
	for i, c := range cells {
		cells[i].rate = median(rounds[c], func(r bench.Report) float64 { return r.Rate })
		cells[i].p50 = median(rounds[c], func(r bench.Report) float64 { return r.P50 })
		cells[i].decision = median(rounds[c], func(r bench.Report) float64 { return r.SignalP50 })
	}
	return cells, nil
}

func median(rounds []bench.Report, figure func(bench.Report) float64) float64 {
	slices.SortFunc(rounds, func(a, b bench.Report) int { return cmp.Compare(figure(a), figure(b)) })
	return (figure(rounds[(len(rounds)-1)/2]) + figure(rounds[len(rounds)/2])) / 2
}

// compare leaves out a workload that Stride or every peer lacks.
func compare(cells []cell, peers []string, mode string) (rows []row) {
	for _, workload := range []string{bench.Purchase, bench.Chain, bench.Fanout, bench.Approval} {
		r := row{workload + ", " + mode, make([]cell, len(engines))}
		for _, c := range cells {
			if engine, _, _ := strings.Cut(c.peer, "-"); c.workload == workload && slices.Contains(peers, c.peer) {
				r.best[slices.Index(engines, engine)].improve(c)
			}
		}
		if r.best[0].rate > 0 && r.bestPeer().rate > 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

// improve takes the better of each figure. One of 0 was not measured.
func (c *cell) improve(other cell) {
	lower := func(a, b float64) float64 { return cmp.Or(min(a, b), a, b) }
	c.rate, c.p50, c.decision = max(c.rate, other.rate), lower(c.p50, other.p50), lower(c.decision, other.decision)
}

func (r row) bestPeer() (best cell) {
	for _, c := range r.best[1:] {
		best.improve(c)
	}
	return best
}

func (c cell) String() string {
	switch {
	case c.rate == 0:
		return ""
	case c.decision > 0:
		return fmt.Sprintf("%.0f; %.2f (%.2f) ms", c.rate, c.p50, c.decision)
	default:
		return fmt.Sprintf("%.0f; %.2f ms", c.rate, c.p50)
	}
}

func (r row) print() {
	fmt.Print("| ", r.title)
	for _, c := range r.best {
		fmt.Print(" | ", c)
	}
	stride, peer := r.best[0], r.bestPeer()
	fmt.Printf(" | %.1fx | %.2f", stride.rate/peer.rate, stride.p50/peer.p50)
	if peer.decision > 0 {
		fmt.Printf(" (%.2f)", stride.decision/peer.decision)
	}
	fmt.Println(" |")
}
