package cli

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// devDir is where `stride dev` keeps its data, and leaves word for other commands.
const devDir = ".stride"

const (
	tokenFile    = "token"     // stays across restarts
	urlFile      = "url"       // the API's address, while it is up
	redisURLFile = "redis-url" // the child Redis's address and password, while it is up
)

func devPath(name string) string { return filepath.Join(devDir, name) }

func makeDevDir() error {
	if err := os.MkdirAll(devDir, 0o700); err != nil {
		return err
	}
	return errors.Join(os.Chmod(devDir, 0o700), writeDevFile(".gitignore", "*"))
}

func writeDevFile(name, text string) error {
	return os.WriteFile(devPath(name), []byte(text+"\n"), 0o600)
}

// readDevFile gives "" for a file that cannot be read: most directories have none.
func readDevFile(name string) string {
	text, _ := os.ReadFile(devPath(name))
	return strings.TrimSpace(string(text))
}

// devToken returns the directory's token, and makes one the first time.
func devToken() (string, error) {
	if token := readDevFile(tokenFile); token != "" {
		return token, nil
	}
	if err := os.Remove(devPath(tokenFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err // an empty one may have a looser mode
	}
	token := rand.Text()
	return token, writeDevFile(tokenFile, token)
}

// devAddress returns the URL of this directory's `stride dev`, or "". Only a
// loopback one counts, or a downloaded directory could draw STRIDE_TOKEN away.
func devAddress() string {
	address := readDevFile(urlFile)
	if u, err := url.Parse(address); err != nil || !net.ParseIP(u.Hostname()).IsLoopback() {
		return ""
	}
	return address
}
