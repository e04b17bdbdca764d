package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stride/stride/flow/inproc"
)

// saveFile is where `stride run` keeps a run. A nil one keeps nothing.
type saveFile struct {
	path  string
	draft *os.File // takes path's place once it is whole
}

// reserveSaveFile finds out that a run cannot be saved before it makes any call.
// The draft's name is fixed, which keeps two commands from resuming one file.
func reserveSaveFile(save, resume string) (*saveFile, error) {
	path := cmp.Or(save, resume)
	if path == "" {
		return nil, nil
	}
	if _, err := os.Lstat(path); err == nil && (resume == "" || filepath.Clean(resume) != filepath.Clean(path)) {
		return nil, fmt.Errorf("--save %s: the file exists\nGo on with it by --resume, or name another", path)
	}
	draft, err := os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s is in use by another `stride run`\nIf that was killed, its calls since are not in the file. Delete %[1]s.lock to go on", path)
	} else if err != nil {
		return nil, fmt.Errorf("the run could not be saved: %w", err)
	}
	return &saveFile{path, draft}, nil
}

func (f *saveFile) save(run *inproc.Run) error {
	if f == nil {
		return nil
	}
	data, err := run.Save()
	if err == nil {
		_, err = f.draft.Write(data)
	}
	if err = cmp.Or(err, f.draft.Sync(), f.draft.Close()); err == nil {
		err = os.Rename(f.draft.Name(), f.path)
	}
	if err != nil {
		return fmt.Errorf("the run was not saved: %w", err)
	}
	f.draft = nil
	return nil
}

// release removes a draft that was not saved.
func (f *saveFile) release() {
	if f != nil && f.draft != nil {
		_ = f.draft.Close() // save may have closed it
		_ = os.Remove(f.draft.Name())
	}
}
