package test

import (
	"slices"
	"syscall"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/test/chaos"
)

// fault is something that goes wrong. strike reports whether it found a victim.
type fault struct {
	name   string
	strike func(*storm) bool
}

// pastALease is the ticks after which a silent process's tasks have gone to others.
const pastALease = 38

var (
	freezeWorker = fault{"long SIGSTOP", func(s *storm) bool { return s.freeze(s.spare(s.workers), pastALease) }}

	// processFaults suit any deployment.
	processFaults = []fault{
		{"SIGKILL of a worker", func(s *storm) bool { return s.kill(s.pick(s.workers)) }},
		{"SIGKILL of a scheduler", func(s *storm) bool { return s.kill(s.pick(s.schedulers)) }},
		{"short SIGSTOP", func(s *storm) bool { return s.freeze(s.pick(s.members()), 1+s.dice.IntN(8)) }},
		{"long SIGSTOP", func(s *storm) bool {
			return s.seldom() && s.freeze(s.spare([][]*member{s.schedulers, s.workers}[s.dice.IntN(2)]), pastALease)
		}},
		{"SCRIPT FLUSH", func(s *storm) bool { return s.tellMasters("SCRIPT", "FLUSH") }},
		{"CLIENT KILL", func(s *storm) bool {
			return s.tellMasters("CLIENT", "KILL", "TYPE", []string{"normal", "pubsub"}[s.dice.IntN(2)])
		}},
		{"tasks deleted", func(s *storm) bool { return s.meddle((*asynq.Inspector).DeleteTask) }},
		{"tasks run early", func(s *storm) bool { return s.meddle((*asynq.Inspector).RunTask) }},
		{"tasks archived", func(s *storm) bool {
			return s.meddle(func(inspector *asynq.Inspector, queue, id string) error {
				s.load.Shelve(id)
				return inspector.ArchiveTask(queue, id)
			})
		}},
	}

	killRedis = fault{"SIGKILL of Redis", func(s *storm) bool {
		s.redis.Kill()
		time.Sleep(time.Duration(s.dice.IntN(4)) * tick)
		s.redis.Restart()
		return true
	}}

	// serverFaults need Redis to be one server.
	serverFaults = []fault{
		{killRedis.name, func(s *storm) bool { return s.seldom() && killRedis.strike(s) }},
		{"connections cut", func(s *storm) bool { return s.disturb(chaos.Trouble{Refuse: true}, 1) }},
		{"delay", func(s *storm) bool {
			return s.disturb(chaos.Trouble{Delay: time.Duration(1+s.dice.IntN(200)) * time.Millisecond}, 6)
		}},
		{"replies lost", func(s *storm) bool { return s.disturb(chaos.Trouble{LoseReplies: true}, 1+s.dice.IntN(3)) }},
		{"partition", func(s *storm) bool { return s.disturb(chaos.Trouble{Partition: true}, 1+s.dice.IntN(14)) }},
	}
)

func (s *storm) seldom() bool { return s.dice.IntN(3) == 0 }

func healthy(members []*member) []*member {
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.ailing })
}

// pick returns a healthy member, or nil.
func (s *storm) pick(members []*member) *member {
	if members = healthy(members); len(members) > 0 {
		return members[s.dice.IntN(len(members))]
	}
	return nil
}

// spare is pick, if that leaves another to take the member's work over.
func (s *storm) spare(members []*member) *member {
	if len(healthy(members)) < 2 {
		return nil
	}
	return s.pick(members)
}

// afflict harms a member, if there is one, for some ticks.
func (s *storm) afflict(m *member, ticks int, harm, repair func()) bool {
	if m == nil {
		return false
	}
	harm()
	m.ailing = true
	s.repairs[s.now+ticks] = append(s.repairs[s.now+ticks], repair, func() { m.ailing = false })
	return true
}

func (s *storm) kill(m *member) bool {
	return s.afflict(m, 1+s.dice.IntN(4), func() {
		m.killed = true
		m.process.kill()
	}, func() { s.launch(m) })
}

func (s *storm) freeze(m *member, ticks int) bool {
	return s.afflict(m, ticks, func() { m.process.signal(syscall.SIGSTOP) }, func() { m.process.signal(syscall.SIGCONT) })
}

func (s *storm) disturb(trouble chaos.Trouble, ticks int) bool {
	m := s.pick(append(s.members(), s.callers))
	return s.afflict(m, ticks, func() {
		if m.proxy.Set(trouble); trouble.Refuse {
			m.proxy.Cut()
		}
	}, func() { m.proxy.Set(chaos.Trouble{}) })
}

func (s *storm) tellMasters(command ...any) (done bool) {
	for _, master := range s.redis.Masters() {
		done = master.Client().Do(s.t.Context(), command...).Err() == nil || done
	}
	return done
}

// meddle does to some waiting tasks of each queue what an operator might in the
// monitor. It spares plain Asynq starts, which are all there is of their runs.
func (s *storm) meddle(act func(inspector *asynq.Inspector, queue, id string) error) (done bool) {
	inspector := asynq.NewInspectorFromRedisClient(s.redis.Client())
	queues, _ := inspector.Queues() // with none, the fault is not counted
	for _, queue := range queues {
		for _, list := range []func(string, ...asynq.ListOption) ([]*asynq.TaskInfo, error){
			inspector.ListPendingTasks, inspector.ListScheduledTasks, inspector.ListRetryTasks,
		} {
			found, _ := list(queue, asynq.PageSize(1+20/len(queues)))
			for _, task := range found {
				done = task.Type != "stride:start" && act(inspector, queue, task.ID) == nil || done
			}
		}
	}
	return done
}
