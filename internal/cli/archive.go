package cli

import (
	_ "modernc.org/sqlite" // the driver, which no other program links

	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/scheduler"
)

// devKeeping archives to a file beside the child Redis's data. The runs of any
// other Redis move only to an archive that is named.
func devKeeping(settings process.Keeping, ownRedis bool) scheduler.Keeping {
	if settings.ArchiveURL == "" && ownRedis {
		settings.ArchiveURL = "sqlite:" + devPath("archive.db")
	}
	return scheduler.Keeping{ArchiveURL: settings.ArchiveURL, ArchiveAfter: settings.ArchiveAfter.Duration, Retention: settings.Retention.Duration}
}
