package redistest

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
)

// StartSharded runs two servers behind a proxy, and returns its URL. As sharding
// proxies do, it sends each command to the server of its first key, and a script to
// that of the first key it declares. It has no subscriptions.
func StartSharded(tb testing.TB) (url string) {
	tb.Helper()
	shards := []*Server{Start(tb), Start(tb)}
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", address(0))
	check(tb, err)
	tb.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go shard(tb, client, shards)
		}
	}()
	return "redis://" + listener.Addr().String() + "?protocol=2"
}

func shard(tb testing.TB, client net.Conn, shards []*Server) {
	defer client.Close()
	var servers []*bufio.ReadWriter
	for _, s := range shards {
		server, err := new(net.Dialer).DialContext(tb.Context(), "tcp", s.Addr())
		if err != nil {
			return
		}
		defer server.Close()
		servers = append(servers, bufio.NewReadWriter(bufio.NewReader(server), bufio.NewWriter(server)))
	}
	for commands := bufio.NewReader(client); ; {
		command, words, err := readValue(commands)
		if err != nil {
			return
		}
		server := servers[shardOf(words)%uint32(len(servers))]
		_, _ = server.WriteString(command) // the read fails too
		_ = server.Flush()
		reply, _, err := readValue(server.Reader)
		if err != nil {
			return
		}
		_, _ = io.WriteString(client, reply)
	}
}

// shardOf has stride:meta on the first server, where a transaction, which has no key, goes too.
func shardOf(words []string) uint32 {
	key := ""
	switch name := strings.ToLower(words[0]); {
	case strings.HasPrefix(name, "eval") && words[2] != "0":
		key = words[3]
	case len(words) > 1 && !slices.Contains([]string{"eval", "evalsha"}, name):
		key = words[1]
	}
	_, tag, _ := strings.Cut(key, "{")
	tag, _, _ = strings.Cut(tag, "}")
	return crc32.ChecksumIEEE([]byte(tag))
}

// readValue reads one value of RESP 2, and gives its text and the strings in it.
func readValue(r *bufio.Reader) (text string, words []string, err error) {
	if text, err = r.ReadString('\n'); err != nil {
		return "", nil, err
	}
	var size int
	_, _ = fmt.Sscan(text[1:], &size) // other kinds of value have none
	switch {
	case text[0] == '$' && size >= 0:
		word := make([]byte, size+len("\r\n"))
		_, err = io.ReadFull(r, word)
		return text + string(word), []string{string(word[:size])}, err
	case text[0] == '*':
		for range size {
			member, inner, err := readValue(r)
			if err != nil {
				return "", nil, err
			}
			text, words = text+member, append(words, inner...)
		}
	}
	return text, words, nil
}
