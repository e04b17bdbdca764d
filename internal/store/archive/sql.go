package archive

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// statementRows is the most rows in one statement. SQLite's time to bind them
// grows with their square.
const statementRows = 100

// query calls each, which may be nil if there is no result, with every row.
//
// The statement is prepared and closed within the transaction. A driver would else keep it
// on the connection, and a pooler gives each transaction another server connection.
func query(ctx context.Context, tx *sql.Tx, statement string, args []any, each func(*sql.Rows) error) error {
	prepared, err := tx.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	rows, err := prepared.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// queryRows is query for any number of rows of arguments, which take the place
// of "..." in as many statements as they need.
func queryRows(ctx context.Context, tx *sql.Tx, statement string, width int, args []any, each func(*sql.Rows) error) error {
	for part := range slices.Chunk(args, width*statementRows) {
		if err := query(ctx, tx, strings.Replace(statement, "...", placeholders(len(part), width), 1), part, each); err != nil {
			return err
		}
	}
	return nil
}

// placeholders gives "($1,$2),($3,$4)".
func placeholders(count, width int) string {
	text := make([]byte, 0, 8*count)
	for i := range count {
		if i%width == 0 {
			text = append(text, '(')
		}
		text = strconv.AppendInt(append(text, '$'), int64(i+1), 10)
		if (i+1)%width == 0 {
			text = append(text, ')')
		}
		text = append(text, ',')
	}
	return string(text[:len(text)-1])
}

func blobs(texts []string) []any {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = []byte(text)
	}
	return args
}

// pack puts each text after its length.
func pack(texts []string) []byte {
	size := 0
	for _, text := range texts {
		size += protowire.SizeBytes(len(text))
	}
	packed := make([]byte, 0, size)
	for _, text := range texts {
		packed = protowire.AppendString(packed, text)
	}
	return packed
}

var errDamaged = errors.New("a row of the archive is damaged")

func unpack(packed []byte) (texts []string, err error) {
	for len(packed) > 0 {
		text, n := protowire.ConsumeString(packed)
		if n < 0 {
			return nil, errDamaged
		}
		texts, packed = append(texts, text), packed[n:]
	}
	return texts, nil
}

// listPrefix starts each entry of a list. It is a hash, as an index limits the
// length of its keys.
func listPrefix(list string) string {
	sum := sha256.Sum256([]byte(list))
	return string(sum[:16])
}
