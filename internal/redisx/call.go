package redisx

import (
	"context"
	"fmt"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Call is one call of a bundled script.
type Call struct {
	Args       *Args
	ReplyBytes int // about what it reads, if that is much
	Replicas   int // how many must have what it writes

	// The calls of one Group in a bundle reach the script as one: the args that one's
	// Lead makes, and then the args of each. The script replies with a list for them.
	Group string
	Lead  func() *Args
}

type answer struct {
	reply any
	err   error
}

// arrange gives, for each call that the script is to get, the places of those that make it up.
func arrange(calls []Call) (sent [][]int) {
	places, groups := make([]int, len(calls)), map[string]int{}
	sent = make([][]int, 0, len(calls))
	for i := range calls {
		switch n, grouped := groups[calls[i].Group]; {
		case calls[i].Args == nil:
		case grouped:
			sent[n] = append(sent[n], i)
		default:
			if calls[i].Group != "" {
				groups[calls[i].Group] = len(sent)
			}
			places[i] = i
			sent = append(sent, places[i:i+1:i+1])
		}
	}
	return sent
}

var argvPool = sync.Pool{New: func() any { return new([]any) }}

// send runs the script once, and gives each call its answer.
func (b *Bundler) send(ctx context.Context, p *Partition, calls []Call) []answer {
	pooled := argvPool.Get().(*[]any)
	args, sent, replicas := *pooled, arrange(calls), 0
	for _, places := range sent {
		count := len(args)
		args = append(args, nil)
		if lead := calls[places[0]].Lead; lead != nil {
			leading := lead()
			defer leading.release()
			args = leading.appendTo(args)
		}
		for _, i := range places {
			args, replicas = calls[i].Args.appendTo(args), max(replicas, calls[i].Replicas)
		}
		args[count] = len(args) - count - 1
	}
	result := b.script.Run(ctx, p, p.Confirming(replicas), nil, args...)
	clear(args)
	*pooled = args[:0]
	argvPool.Put(pooled)

	replies, _ := result.Val().([]any)
	answers := make([]answer, len(calls))
	for n, places := range sent {
		for member, i := range places {
			if answers[i].err = result.Err(); n < len(replies) {
				answers[i].take(replies[n])
			}
			if each, ok := answers[i].reply.([]any); ok && calls[i].Group != "" {
				answers[i].reply = each[member]
			}
		}
	}
	return answers
}

func (a *answer) take(reply any) {
	if failed, ok := reply.([]any); ok && len(failed) == 2 && failed[0] == "error" {
		a.err = callError(fmt.Sprint(failed[1]))
	} else {
		a.reply = reply
	}
}

// callError is what Redis refused one call of a bundle with.
type callError string

var _ redis.Error = callError("")

func (e callError) Error() string { return string(e) }
func (callError) RedisError()     {}
