package asynqx

import (
	_ "embed"
	"strconv"
	"strings"

	"github.com/stride/stride/internal/redisx"
)

var (
	//go:embed lua/library.lua
	librarySource string
	//go:embed lua/bundle.lua
	bundleSource string

	queueFunctions = strings.Replace(librarySource, "<lease>", strconv.Itoa(leaseSeconds), 1)
)

// Library is the Lua with which a script begins if it works on Asynq's queues.
var Library = redisx.Library + queueFunctions

// BundleLibrary is the same for the script of a [redisx.Bundler].
var BundleLibrary = queueFunctions + bundleSource
