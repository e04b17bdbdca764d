// Command stride tries out, runs and operates Stride.
package main

import (
	"context"
	"os"

	"github.com/stride/stride/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
