package step

import (
	"strconv"
	"strings"
)

// visits counts how often a path has reached each node, as " pay=1 check=2".
// It is saved with every commit, and as text a long chain costs one copy where
// a map would cost an entry a node. Node names hold neither space nor "=".
type visits string

func (v visits) count(node string) int {
	_, n, _ := v.cut(node)
	return n
}

func (v visits) add(node string) visits {
	before, n, after := v.cut(node)
	return visits(before + after + " " + node + "=" + strconv.Itoa(n+1))
}

// cut takes out the node's entry.
func (v visits) cut(node string) (before string, count int, after string) {
	before, rest, found := strings.Cut(string(v), " "+node+"=")
	if !found {
		return before, 0, ""
	}
	end := strings.IndexByte(rest, ' ')
	if end < 0 {
		end = len(rest)
	}
	count, _ = strconv.Atoi(rest[:end])
	return before, count, rest[end:]
}
