// This keeps the Go tools out of node_modules, in which some packages hold Go files.
module github.com/stride/stride/console
