package doctor

import (
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
)

// examineArchive says nothing of an installation that has no archive, and no trouble.
func (r *report) examineArchive(h store.ArchiveHealth) {
	if !h.Bound && !h.Held && h.Failure == "" {
		return
	}
	const giveUp = "; if the archive is gone for good, delete the key " + store.ArchiveKey + ", and give the schedulers a new database or none"
	backlog := count(h.Backlog, "finished run")
	r.run("archive", func() string {
		if h.Held {
			r.add(flow.LevelFail, "start a scheduler that can read the archive"+giveUp,
				"Redis may have been restored from a backup, so no run goes on until a scheduler has checked them against the archive")
		} else if h.Bound && !h.Attended {
			r.add(flow.LevelWarn, "give every scheduler STRIDE_ARCHIVE_URL"+giveUp, "this Redis has an archive that no live scheduler has been given, and holds %s", backlog)
		}
		if h.Failure != "" {
			r.add(flow.LevelFail, "mend the database or STRIDE_ARCHIVE_URL before Redis fills; the runs then move by themselves",
				"archiving is failing, and Redis holds %s: %s", backlog, h.Failure)
		}
		if h.Conflict != "" {
			r.add(flow.LevelWarn, "the run may have made its calls twice: compare its events with your services' records", "%s", h.Conflict)
		}
		if h.Damage != "" {
			r.add(flow.LevelWarn, "restore a backup from before Redis lost keys; otherwise such a run stays in Redis, and holds up no other", "%s", h.Damage)
		}
		return "archiving has not failed lately, and Redis holds " + backlog
	})
}
