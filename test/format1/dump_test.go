package format1

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/testkit/stridetest"
)

const fixture = "testdata/redis.txt"

// dump leaves out the keys that expire.
func dump(t *testing.T, db *redis.Client) {
	var text strings.Builder
	for _, key := range slices.Sorted(slices.Values(stridetest.Must(db.Keys(t.Context(), "*").Result())(t))) {
		if db.TTL(t.Context(), key).Val() != -1 {
			continue
		}
		for _, command := range commandsFor(t, db, key) {
			for _, word := range slices.Insert(command, 1, key) {
				text.WriteString(quote(word) + " ")
			}
			text.WriteString("\n")
		}
	}
	if err := os.WriteFile(fixture, []byte(strings.ReplaceAll(text.String(), " \n", "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
}

func quote(word string) string {
	if strconv.CanBackquote(word) {
		return "`" + word + "`"
	}
	return strconv.Quote(word)
}

// commandsFor returns those that make a key, each less the key's name.
func commandsFor(t *testing.T, db *redis.Client, key string) (commands [][]string) {
	switch ctx, kind := t.Context(), db.Type(t.Context(), key).Val(); kind {
	case "string":
		commands = append(commands, []string{"SET", db.Get(ctx, key).Val()})
	case "list":
		for _, entry := range db.LRange(ctx, key, 0, -1).Val() {
			commands = append(commands, []string{"RPUSH", entry})
		}
	case "set":
		commands = append(commands, append([]string{"SADD"}, db.SMembers(ctx, key).Val()...))
	case "zset":
		for _, z := range db.ZRangeWithScores(ctx, key, 0, -1).Val() {
			commands = append(commands, []string{"ZADD", strconv.FormatFloat(z.Score, 'f', -1, 64), fmt.Sprint(z.Member)})
		}
	case "hash":
		fields := db.HGetAll(ctx, key).Val()
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			commands = append(commands, []string{"HSET", field, fields[field]})
		}
	default:
		t.Fatalf("%s is a %q", key, kind)
	}
	return commands
}

func restore(t *testing.T, db *redis.Client) {
	for line := range strings.Lines(string(stridetest.Must(os.ReadFile(fixture))(t))) {
		var command []any
		for line = strings.TrimSpace(line); line != ""; {
			word := stridetest.Must(strconv.QuotedPrefix(line))(t)
			command, line = append(command, stridetest.Must(strconv.Unquote(word))(t)), strings.TrimSpace(line[len(word):])
		}
		stridetest.Must(db.Do(t.Context(), command...).Result())(t)
	}
}
