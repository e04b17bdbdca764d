package named

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	rateSuffix        = "_RATE"
	concurrencySuffix = "_CONCURRENCY"

	leastRate = 1.0 / (24 * 60 * 60)
	mostCalls = 1_000_000
)

// Limit converts to and from tasks.Limit.
type Limit struct {
	Rate        float64 // calls a second
	Concurrency int     // calls at a time
}

// Check refuses a limit that is out of range.
func (l Limit) Check() error {
	if inRange := leastRate <= l.Rate && l.Rate <= mostCalls; l.Rate != 0 && !inRange {
		return errors.New("the rate must be from one call a day to a million a second")
	}
	if l.Concurrency < 0 || l.Concurrency > mostCalls {
		return errors.New("the concurrency must be from 1 to a million")
	}
	return nil
}

// limitOf reads the variables that limit the one given.
func limitOf(variable string, values map[string]string) (l Limit, err error) {
	if text := values[variable+rateSuffix]; text != "" && !isURL(text) {
		if l.Rate = parseRate(text); l.Rate == 0 || l.Check() != nil {
			return l, fmt.Errorf("%s%s: expected a rate such as 50, 50/s, 600/m or 5/10s, from one call a day to a million a second", variable, rateSuffix)
		}
	}
	if text := values[variable+concurrencySuffix]; text != "" && !isURL(text) {
		if l.Concurrency, err = strconv.Atoi(text); err != nil || l.Concurrency == 0 || l.Check() != nil {
			return l, fmt.Errorf("%s%s: expected a whole number from 1 to a million", variable, concurrencySuffix)
		}
	}
	return l, nil
}

// isURL tells the endpoint "exchange_rate" from the rate of the endpoint "exchange".
func isURL(value string) bool { return strings.Contains(value, "://") }

var periods = map[string]string{
	"s": "1s", "sec": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m",
	"h": "1h", "hour": "1h", "d": "24h", "day": "24h",
}

// parseRate gives 0 for text that is no rate.
func parseRate(text string) float64 {
	count, per, hasPeriod := strings.Cut(strings.ToLower(text), "/")
	if per = strings.TrimSpace(per); !hasPeriod {
		per = "s"
	}
	if spelled, ok := periods[per]; ok {
		per = spelled
	}
	calls, badCount := strconv.ParseFloat(strings.TrimSpace(count), 64)
	period, badPeriod := time.ParseDuration(per)
	if badCount != nil || badPeriod != nil || period <= 0 {
		return 0
	}
	return calls / period.Seconds()
}
