package flow

import "errors"

// ErrArchived says that a call needs the archive, and that this process has no
// access to it or cannot read it now.
var ErrArchived = errors.New("archived")
