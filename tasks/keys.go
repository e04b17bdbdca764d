package tasks

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/stride/stride/internal/definition/gotype"
)

// checkedKeys holds what checkKeys has found, for each type and `with`.
var checkedKeys sync.Map // keysOf -> error or nil

type keysOf struct {
	in   reflect.Type
	keys string
}

// checkKeys refuses a key that the definition writes and In lacks, which decoding
// would drop. The keys come apart from the input, in which an object that was
// passed whole may have more members.
func checkKeys[In any](keys json.RawMessage) error {
	if len(keys) == 0 {
		return nil
	}
	of := keysOf{reflect.TypeFor[In](), string(keys)}
	found, checked := checkedKeys.Load(of)
	if !checked {
		found = firstUnknownKey(of.in, keys)
		checkedKeys.Store(of, found)
	}
	err, _ := found.(error)
	return err
}

func firstUnknownKey(in reflect.Type, keys json.RawMessage) error {
	if unknown := gotype.UnknownKeys(in, keys); unknown != nil {
		return fmt.Errorf("the definition writes %q, which is no field of %s", strings.Join(unknown[0].Path, "."), in)
	}
	return nil
}
