package store

import (
	"context"
	"strings"
	"time"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
)

var (
	dueChecksScript = script(asynqx.Library+luaKeys, "due_checks")
	checkScript     = script(asynqx.Library+luaKeys, "drain", "check")
)

// checkEvery is how often a run with a task under way is checked for lost ones.
const checkEvery = 10 * time.Second

// DueChecks takes up to limit runs that are due for LostTasks. Runs that wait
// only for people are never among them, nor are those with only timers until
// one is due.
func (s *Tasks) DueChecks(ctx context.Context, p *redisx.Partition, limit int) ([]string, error) {
	return dueChecksScript.Run(ctx, p, s.conn.Pool, nil, limit).StringSlice()
}

// LostTasks returns a claim on each task of a run that Asynq will never deliver.
func (s *Tasks) LostTasks(ctx context.Context, run string) ([]Claim, error) {
	p := s.conn.PartitionOf(run)
	subject := Subject{Run: run}
	drainID, drainMessage := s.drainTask(subject)
	lost, err := checkScript.Run(ctx, p, s.conn.Pool, []string{tasksKey(p, run)}, run, drainID, drainMessage).StringSlice()
	if err != nil {
		return nil, err
	}
	var claims []Claim
	for i := 0; i < len(lost); i += 2 {
		id, err := parseTaskField(lost[i])
		if err != nil {
			return nil, err
		}
		holder := lost[i+1]
		claims = append(claims, Claim{Subject: subject, TaskID: id, holder: holder, Abandoned: strings.Contains(holder, " ")})
	}
	return claims, nil
}
